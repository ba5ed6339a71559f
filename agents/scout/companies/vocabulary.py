"""What a listing cannot say: what people call companies, and which names are also something else."""

# By code, so that a nickname, or a former name, survives a renaming. Used only if the listing has the code.
NICKNAMES = {
    "005930": "삼전, Samsung Electronics",
    "005935": "삼전우",
    "000660": "하이닉스, 하닉, SK하닉, 닉스, SK Hynix, Hynix",
    "005380": "현대자동차, 현차, Hyundai Motor",
    "000270": "기아차, 기아자동차",
    "035420": "네이버",
    "373220": "LG엔솔, 엔솔, LG Energy Solution",
    "207940": "삼바, 삼성바이오, 삼성바이오로직",
    "012450": "한화에어로, 한에어",
    "034020": "두산에너빌, 두빌, 두산중공업",
    "005490": "포스코홀딩스, 포스코, POSCO, 포홀",
    "015760": "한전, 한국전력공사",
    "036460": "가스공사",
    "047810": "KAI, 한국항공우주산업",
    "017670": "SKT",
    "032640": "LG유플, LGU+, LG U+",
    "034220": "LG디플, LGD",
    "051900": "LG생건",
    "064400": "LG CNS",
    "096770": "SK이노",
    "361610": "SKIET",
    "302440": "SK바사",
    "018260": "삼성SDS",
    "009150": "Samsung Electro-Mechanics",
    "028050": "삼성엔지니어링",
    "010140": "삼성중공",
    "010120": "LS일렉트릭, LS일렉",
    "267260": "HD현대일렉, 현대일렉",
    "329180": "HD현중",
    "298040": "효성중공",
    "010950": "에쓰오일, 에스오일, S오일",
    "323410": "카뱅",
    "036570": "엔씨소프트, 엔씨, NC소프트",
    "035900": "JYP, JYP엔터, JYP엔터테인먼트",
    "041510": "SM엔터, SM엔터테인먼트, 에스엠엔터테인먼트",
    "122870": "YG엔터, YG엔터테인먼트",
    "352820": "HYBE",
    "055550": "신한금융, 신한금융지주",
    "105560": "KB금융지주",
    "071050": "한국투자금융지주",
    "024110": "IBK기업은행",
    "161390": "한국타이어",
    "011780": "금호석유, 금호석화",
    "120110": "코오롱인더스트리",
    "047050": "포스코인터, 포스코인터내셔날",
    "005300": "롯데칠성음료",
    "079550": "LIG넥스원, LIG D&A, LIG디펜스앤에어로스페이스",
    "036930": "주성엔지",
    "007660": "이수페타",
    "277810": "레인보우로보",
    "298380": "ABL바이오",
    "141080": "리가켐",
    "247540": "에코프로BM",
    "450080": "에코프로머티리얼즈",
    "066970": "L&F",
    "052690": "한국전력기술",
    "006280": "GC녹십자",
}

# Group names, which are written in either script and often set apart from the rest of a company's name.
SPELLED_OUT = {"SK": "에스케이", "LG": "엘지", "LS": "엘에스", "GS": "지에스", "CJ": "씨제이", "KT": "케이티"}
GROUPS = (
    "삼성",
    "현대",
    "한화",
    "롯데",
    "두산",
    "포스코",
    "효성",
    "카카오",
    "셀트리온",
    "코오롱",
    "신세계",
    "원익",
)
SHORTENED = {"금융지주": "금융", "엔터테인먼트": "엔터", "손해보험": "손보", "바이오사이언스": "바이오"}


def _words(text: str) -> frozenset[str]:
    return frozenset(text.lower().split())


# Names that are more often an ordinary word, a place, a person, a foreign firm or market shorthand.
EVERYDAY = _words("""
    대상 전방 배럴 러셀 신흥 선진 나노 상보 레이 진영 캐리 남성 동서 동양 동방 태양 우성 성우 신원
    대원 대현 대모 대교 노을 레몬 씨앗 아하 핑거 알트 피노 누보 코디 카스 하스 야스 오아 도부 진도
    서한 서산 서남 삼일 삼기 세중 원림 한창 조비 조흥 유신 무학 경방 방림 선광 광무 보령 대덕 부방
    금비 더즌 워트 포톤 베셀 파수 넵튠 로젠 우진 디바이스 머니무브 오로라 유니온 유니크 머큐리 이지스
    타이드 아이엠 링크드 아크릴 스피어 그래피 제우스 케이프 아세아 삼천리 사람인 정다운 우리로 상상인
    이글루 위너스 자비스 탈로스 비비안 바른손 손오공 질경이 덱스터 리파인 모비스 비비씨 브이씨
    나무가 시너지 플래닛 프리미어 자이언트 코퍼스 한국전자 이노베이션 에이전트AI 오아시스 세계로
    TP NEW CS SG EG KD DSR STX SDN APS DMS NPC EMB TPC NICE
    GST HRS KX YW E8 3S DB GS NC DGI SHD GRT PKC NPX
""")

# Short names are doubted unless they are known to mean nothing else.
UNMISTAKABLE = _words("""
    기아 농심 풍산 한샘 한섬 파두 영풍 천보 후성 쏘카 안랩 루닛 휴젤 하림 노타 삼현 태웅 한독 샘표 엠로 스맥 고영
    삼전 하닉 닉스 한전 카뱅 두빌 포홀 KT HMM HLB KCC SKC NHN GKL ISC BGF HDC F&F SKT JYP KAI LGD L&F BYC TYM
""")
# Syllables that end coined names (심텍, 씨젠, 엔켐) and no Korean word.
COINED_ENDINGS = "텍젠켐콤셈"

PORTALS = _words("네이버 NAVER 카카오")

# Listed companies that posts mostly cite as the source of a story. Brokers are known by their ending.
PUBLISHERS = _words("""
    아시아경제 한국경제TV 이데일리 디지틀조선 매일경제TV 머니투데이 YTN SBS KNN iMBC 티비씨 스포츠서울
    에프앤가이드 한국기업평가 NICE평가정보 서울평가정보 나이스디앤비
""")
