"""Units, currencies and scale words, in lower case and without spaces."""

from typing import NamedTuple


class Unit(NamedTuple):
    """A value in this unit is `value * factor + offset` in the base unit."""

    base: str
    factor: float
    offset: float = 0.0


_FOOT, _MILE, _POUND, _DAY = 0.3048, 1609.344, 0.45359237, 86400.0

# The unit of calendar years that may be written with two digits. Those below the pivot are in the 2000s.
YEAR, CENTURY_PIVOT = "year", 40

_SPELLINGS = {
    YEAR: Unit(YEAR, 1.0),
    "mm millimetre millimetres millimeter millimeters": Unit("m", 1e-3),
    "cm centimetre centimetres centimeter centimeters": Unit("m", 1e-2),
    "m metre metres meter meters": Unit("m", 1.0),
    "km kilometre kilometres kilometer kilometers": Unit("m", 1e3),
    'in inch inches "': Unit("m", _FOOT / 12),
    "ft foot feet": Unit("m", _FOOT),
    "yd yard yards": Unit("m", 3 * _FOOT),
    "mi mile miles": Unit("m", _MILE),
    "nmi": Unit("m", 1852.0),
    "m2 sqm squaremetres squaremeters": Unit("m2", 1.0),
    "km2 sqkm squarekm squarekilometres squarekilometers": Unit("m2", 1e6),
    "ha hectare hectares": Unit("m2", 1e4),
    "acre acres": Unit("m2", 43560 * _FOOT**2),
    "ft2 sqft squarefeet": Unit("m2", _FOOT**2),
    "mi2 sqmi squaremiles": Unit("m2", _MILE**2),
    "ml cc cm3": Unit("m3", 1e-6),
    "cl": Unit("m3", 1e-5),
    "l litre litres liter liters": Unit("m3", 1e-3),
    "m3": Unit("m3", 1.0),
    "mg": Unit("kg", 1e-6),
    "g gram grams": Unit("kg", 1e-3),
    "kg kgs kilogram kilograms": Unit("kg", 1.0),
    "t tonne tonnes": Unit("kg", 1e3),
    "oz ounce ounces": Unit("kg", _POUND / 16),
    "lb lbs pound pounds": Unit("kg", _POUND),
    "ms msec milliseconds": Unit("s", 1e-3),
    "s sec secs second seconds": Unit("s", 1.0),
    "min mins minute minutes": Unit("s", 60.0),
    "h hr hrs hour hours": Unit("s", 3600.0),
    "d day days": Unit("s", _DAY),
    "week weeks": Unit("s", 7 * _DAY),
    "m/s": Unit("m/s", 1.0),
    "km/h kmh kph": Unit("m/s", 1 / 3.6),
    "mph": Unit("m/s", _MILE / 3600),
    "kn knots": Unit("m/s", 1852 / 3600),
    "°c celsius": Unit("°c", 1.0),
    "°f fahrenheit": Unit("°c", 5 / 9, -160 / 9),
    "kelvin": Unit("°c", 1.0, -273.15),
    "pa": Unit("pa", 1.0),
    "hpa mbar": Unit("pa", 100.0),
    "kpa": Unit("pa", 1e3),
    "bar": Unit("pa", 1e5),
    "inhg": Unit("pa", 3386.389),
    "psi": Unit("pa", 6894.757),
    "w watt watts": Unit("w", 1.0),
    "kw": Unit("w", 1e3),
    "mw": Unit("w", 1e6),
    "gw": Unit("w", 1e9),
    "wh": Unit("wh", 1.0),
    "kwh": Unit("wh", 1e3),
    "mwh": Unit("wh", 1e6),
    "hz": Unit("hz", 1.0),
    "khz": Unit("hz", 1e3),
    "mhz": Unit("hz", 1e6),
    "ghz": Unit("hz", 1e9),
    "byte bytes": Unit("byte", 1.0),
    "kb": Unit("byte", 1e3),
    "mb": Unit("byte", 1e6),
    "gb": Unit("byte", 1e9),
    "tb": Unit("byte", 1e12),
    "kib": Unit("byte", 2.0**10),
    "mib": Unit("byte", 2.0**20),
    "gib": Unit("byte", 2.0**30),
    "% percent pct": Unit("%", 1.0),
    "° deg degrees": Unit("°", 1.0),
}
_MONEY = {
    "usd": "$ us$ dollar dollars",
    "eur": "€ euro euros",
    "gbp": "£",
    "jpy": "¥ yen",
    "inr": "₹",
    "krw": "₩",
    "rub": "₽",
    "brl": "r$",
    "cad": "c$",
    "aud": "a$",
    "hkd": "hk$",
    "cny": "rmb yuan",
    "pln": "zł",
} | dict.fromkeys(["chf", "sek", "nok", "dkk", "czk", "mxn", "nzd", "sgd", "zar"], "")

CURRENCIES = {name: code for code, signs in _MONEY.items() for name in (code, *signs.split())}
UNITS = {name: unit for names, unit in _SPELLINGS.items() for name in names.split()} | {
    name: Unit(code, 1.0) for name, code in CURRENCIES.items()
}

MEASURES = {name: unit.base for name, unit in UNITS.items() if name not in CURRENCIES and name != YEAR}

_POWERS = {
    "k thousand tsd": 1e3,
    "lakh": 1e5,
    "million millions millionen mio mn mln": 1e6,
    "crore": 1e7,
    "b billion billions bn bln mrd milliard milliards milliarden": 1e9,
    "trillion tn trn": 1e12,
    "万": 1e4,
    "亿 億": 1e8,
}
SCALES = {name: power for names, power in _POWERS.items() for name in names.split()}
# These letters are units too, and scale only money, or when written as a capital.
SCALE_LETTERS = {"m": 1e6, "t": 1e12}
