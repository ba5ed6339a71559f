"""The wording of what the core says about cards and orders. A `cause` is another reason."""

from installation.problems import Code


class Why(Code):
    # Orders
    UNTIL_THE_OPEN = "until_the_open", "장이 열리면 가격을 다시 확인하고 주문합니다."
    DELAYED = "delayed", "증권사에 연결되지 않았습니다."  # still true on an order that lapses
    UNKNOWN = "unknown", "주문이 접수됐는지 아직 모릅니다. 다시 보내지 않고 증권사에 확인하고 있습니다."

    # Deciding
    NOT_OPEN = "not_open", "승인을 기다리는 안건이 아닙니다."
