"""What a listing cannot say: which names are also something else."""

from market.names import NICKNAMES as NICKNAMES
from market.names import SPELLED_OUT as SPELLED_OUT

# Group names, which are often set apart from the rest of a company's name.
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
    노바 모딘 이튼 시에나 플렉스 바이코 크레도 컨스텔레이션 마소 UMC MKS SAP
""")
# Symbols that are words.
SYMBOL_WORDS = _words("FORM LITE FLEX SNOW PATH BABA KEYS ONTO")

# Short names are doubted unless they are known to mean nothing else.
UNMISTAKABLE = _words("""
    기아 농심 풍산 한샘 한섬 파두 영풍 천보 후성 쏘카 안랩 루닛 휴젤 하림 노타 삼현 태웅 한독 샘표 엠로 스맥 고영
    삼전 하닉 닉스 한전 카뱅 두빌 포홀 KT HMM HLB KCC SKC NHN GKL ISC BGF HDC F&F SKT JYP KAI LGD L&F BYC TYM
    인텔 애플 구글 메타 퀄컴 코닝 AMD IBM KLA HPE NXP
""")
# Syllables that end coined names (심텍, 씨젠, 엔켐) and no Korean word.
COINED_ENDINGS = "텍젠켐콤셈"

PORTALS = _words("네이버 NAVER 카카오")

# Listed companies that posts mostly cite as the source of a story. Brokers are known by their ending.
PUBLISHERS = _words("""
    아시아경제 한국경제TV 이데일리 디지틀조선 매일경제TV 머니투데이 YTN SBS KNN iMBC 티비씨 스포츠서울
    에프앤가이드 한국기업평가 NICE평가정보 서울평가정보 나이스디앤비
""")
