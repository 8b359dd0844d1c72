"""Chinese, Japanese and Korean dates, rewritten with the marks that the other forms have."""

import re

_ERAS = {"令和": 2018, "平成": 1988, "昭和": 1925}  # Japan's, each with the year before its first
_ERA = re.compile(rf"({'|'.join(_ERAS)})(\d\d?|元)")
_DATE = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월](?: ?(\d\d?) ?[日号일])?(?: ?\(\w\))? ?")
_CLOCK = re.compile(r"(\d\d?) ?[時时点시](?: ?(\d\d?) ?[分분])?(?: ?(\d\d?) ?[秒초])?")
_HALF = re.compile(r"(?:(上午|午前|오전)|下午|午後|오후) ?([\d:]+)")


def westernised(text: str) -> str:
    """2024年1月31日 午後2時30分 becomes 2024-1-31 2:30:00 pm."""
    text = _ERA.sub(lambda era: str(_ERAS[era[1]] + int(era[2].replace("元", "1"))), text)
    text = _DATE.sub(lambda date: "{}-{}-{} ".format(*date.groups("1")), text)
    text = _CLOCK.sub(lambda clock: "{}:{:0>2}:{:0>2}".format(*clock.groups("0")), text)
    return _HALF.sub(lambda half: f"{half[2]} {'am' if half[1] else 'pm'}", text).strip()
