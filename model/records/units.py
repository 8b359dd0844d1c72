"""Amounts: numbers that are written with a unit, or in an accountant's brackets."""

import re
from typing import NamedTuple

from lifebelt.model.records.names import fold, normalise
from lifebelt.model.records.numbers import COMMA, MINUS_SIGN, POINT, marks_that_fit

LONGEST_AMOUNT = 64  # characters
_SYMBOLS = "$\u00a2-\u00a5\u0e3f\u20a0-\u20c0"
# Only known codes, because any other letters before digits make a name, such as "SKU 123".
_CURRENCY_CODES = (
    "AED ARS AUD BDT BGN BRL CAD CHF CLP CNY COP CZK DKK EGP EUR GBP HKD HUF IDR ILS INR JPY KES "
    "KRW MXN MYR NGN NOK NZD PEN PHP PKR PLN RMB RON RUB SAR SEK SGD THB TRY TWD UAH USD VND ZAR"
)
_CURRENCY = rf"[A-Z]{{0,2}}[{_SYMBOLS}]|{_CURRENCY_CODES.replace(' ', '|')}|(?:kr|rs|rp|fr)\.?"
_WORD = r"[^\W\d_]+[23]?\.?"
_BEFORE = re.compile(_CURRENCY, re.IGNORECASE)
_NO_UNIT = r"(?:st|nd|rd|th|xx+)$|e\d"  # 4th is a rank, 860xx a masked code, and 1e3 a thousand
_AFTER = re.compile(
    rf"{_CURRENCY}|[%\u2030\u00b0]|(?!{_NO_UNIT})\u00b0?{_WORD}(?:[ /]{_WORD})?", re.IGNORECASE
)
# The symbols whose letter case is part of their meaning.
_SYMBOL = re.compile(
    r"[pn\u03bcmckMGTP]?(?:[WVAJNBgmslb\u03a9]|Wh|Ah|VA|Hz|Pa|Nm|eV|Sv|bit|[Bb]ps)[23]?"
    r"|[\u03bcm]S|M|[Cc]al"
)
# A spreadsheet's accounting format writes zero as a dash beside the currency.
_ACCOUNTING_ZERO = re.compile(rf"({_CURRENCY}) *-|- *({_CURRENCY})", re.IGNORECASE)
_DURATION = re.compile(r"(-?\d+) days \+?(\d\d):(\d\d):(\d\d(?:\.\d+)?)")  # as pandas writes one
_PARTS = re.compile(
    r"(?P<head>\D*?)(?P<digits>(?:(?<![^\W\d])[.,])?\d(?:[\d.,'\u2019 ]*\d)?)(?P<tail>\D.*)?"
)


class Amount(NamedTuple):
    digits: str  # with the sign
    unit: str | None

    def marks_that_fit(self) -> list[str]:
        marks = marks_that_fit(self.digits)
        # Dollars and pounds have no third decimal, so $1,200 needs no further proof.
        if self.unit in ("$", "\u00a3") and COMMA in self.digits and POINT in marks:
            return [POINT]
        return marks


def split_unit(text: str) -> Amount:
    """Parts the digits from the unit. Any other text is returned unchanged, with no unit."""
    whole = Amount(text, None)
    if len(text) > LONGEST_AMOUNT:
        return whole
    plain = normalise(text).replace(MINUS_SIGN, "-").strip()
    if plain.startswith(("'-", "'+")):  # so escaped, lest a spreadsheet take it for a formula
        plain = plain[1:]
    if duration := _DURATION.fullmatch(plain):
        days, hours, minutes, seconds = map(float, duration.groups())
        days += (hours + (minutes + seconds / 60) / 60) / 24
        return Amount(f"{days * 1e12:.0f}e-12", "days")  # no decimal mark, so it fits any table
    parts = _PARTS.fullmatch(plain)
    if not parts:
        zero = _ACCOUNTING_ZERO.fullmatch(plain)
        return Amount("0", zero[1] or zero[2]) if zero else whole
    head, tail = parts["head"], parts["tail"] or ""
    # Ledgers put the sign last, as in 45.00-. Without a decimal mark, 65- may be an age band.
    has_mark = POINT in parts["digits"] or COMMA in parts["digits"]
    if has_mark and tail.partition(" ")[0] == "-":
        head, tail = f"-{head}", tail.removeprefix("-")
    before, after = head.strip(" +-("), tail.strip(" )")
    signs = "".join(character for character in head + tail if character in "+-()")
    is_unit = _BEFORE.fullmatch(before) if before else not after or _AFTER.fullmatch(after)
    if not is_unit or (before and after) or signs not in ("", "+", "-", "()"):
        return whole
    sign = "-" if signs in ("-", "()") else ""
    return Amount(sign + parts["digits"], before or after or None)


def same_unit(one: str | None, other: str | None) -> bool:
    """ "Months" is "month" and "KG" is "kg", but "mW" is not "MW", since both are real units."""
    if one == other or one is None or other is None:
        return one == other
    if _loosely(one) != _loosely(other):
        return False
    symbols = zip(_symbols(one), _symbols(other), strict=False)
    return all(a == b or not (_SYMBOL.fullmatch(a) and _SYMBOL.fullmatch(b)) for a, b in symbols)


def _loosely(unit: str) -> str:
    key = fold(unit).removesuffix(".")
    return key.removesuffix("s") if len(key) > len("ms") else key


def _symbols(unit: str) -> list[str]:
    """The parts of a unit such as MB/s. Litres and kilo are written in either case."""
    return re.split("[ /]", unit.removesuffix(".").replace("L", "l").replace("K", "k"))


def is_currency(unit: str) -> bool:
    return bool(_BEFORE.fullmatch(unit))


def with_unit(number: str, unit: str | None) -> str:
    """As people write it: $5, 5% or 5 months."""
    if unit is None or unit == "%":
        return number + (unit or "")
    return f"{unit}{number}" if is_currency(unit) and not unit.isalpha() else f"{number} {unit}"
