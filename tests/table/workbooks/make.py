"""Writes the workbooks in this folder. Needs Debian's libreoffice-calc, python3-uno, python3-openpyxl and python3-xlsxwriter."""

import datetime as dt
import subprocess
import tempfile
import time
from pathlib import Path

import openpyxl
import uno
import xlsxwriter
from com.sun.star.beans import NamedValue, PropertyValue
from com.sun.star.connection import NoConnectException

HERE = Path(__file__).resolve().parent

# Name, value, number format. The tests hold the text that each must give.
VALUES = [
    ("spaces", "  two  spaces ", None),
    ("lines", "one\ntwo", None),
    ("unicode", "Malmö 日本語 🎵", None),
    ("markup", '<a href="x">&amp;</a>', None),
    ("digits as text", "007", "@"),
    ("percent", 0.125, "0%"),
    ("rounded", 1234.5678, "#,##0.00"),
    ("money", -19.9, '#,##0.00 "€"'),
    ("tenth", 1.1, None),
    ("id", 123456789012345, None),
    ("zip", 420, "00000"),
    ("ssn", 12345678, "000-00-0000"),
    ("date", dt.date(2024, 2, 29), "d mmm yy"),
    ("clock change", dt.datetime(2024, 3, 31, 2, 30), "dd/mm/yyyy hh:mm"),
    ("midnight", dt.datetime(2024, 1, 1), "yyyy-mm-dd hh:mm:ss"),
    ("first day", dt.date(1900, 1, 1), "yyyy-mm-dd"),
    ("last day", dt.date(9999, 12, 31), "yyyy-mm-dd"),
    ("time", dt.time(14, 5, 9), "h:mm AM/PM"),
    ("hours", 1.5, "[h]:mm"),
    ("true", True, None),
    ("false", False, None),
]

# As a team keeps it: a title, a group heading, headings merged over two rows, a margin and empty rows.
CASES = {
    "B1": "Sums, second quarter",
    "B2": "Owner: QA",
    "B4": "city", "C4": "Numbers", "E4": "total",
    "C5": "a", "D5": "b",
    "B6": "Malmö", "C6": 1, "D6": 2, "E6": 3,
    "B7": "São Paulo, SP", "C7": 0.125, "D7": -4, "E7": -3.875,
    "B10": "Oslo", "C10": 100000, "D10": 0, "E10": 100000,
}  # fmt: skip
MERGES = ["B1:E1", "B4:B5", "C4:D4", "E4:E5"]

FORMULAS = [("sum", "=1+2"), ("joined", '="a"&"b"'), ("nothing", '=""'), ("compared", "=1<2"), ("day", "=DATE(2024,5,6)")]


def with_openpyxl(path):
    book = openpyxl.Workbook()
    book.active.title = "Lists"
    book.active.append(["hidden"])
    book.active.append(["yes"])
    book.active.sheet_state = "hidden"
    cases = book.create_sheet("Cases")
    book.active = cases
    for address, value in CASES.items():
        cases[address] = value
    cases["C7"].number_format = cases["C40"].number_format = "0%"
    for merge in MERGES:
        cases.merge_cells(merge)
    values = book.create_sheet("Values")
    values.append(["name", "value"])
    for name, value, code in VALUES:
        values.append([name, value])
        if code:
            values.cell(values.max_row, 2).number_format = code
    formulas = book.create_sheet("Formulas")
    for row in [("name", "value"), *FORMULAS]:
        formulas.append(row)
    formulas["B6"].number_format = "dd.mm.yyyy"
    errors = book.create_sheet("Errors")
    for row in [("name", "value"), ("fine", 1), ("broken", "=1/0")]:
        errors.append(row)
    book.save(path)


def with_xlsxwriter(path):
    book = xlsxwriter.Workbook(path)
    lists, cases, values, formulas = map(book.add_worksheet, ["Lists", "Cases", "Values", "Formulas"])
    lists.write_column(0, 0, ["hidden", "yes"])
    cases.activate()
    lists.hide()
    for merge in MERGES:
        cases.merge_range(merge, "")
    for address, value in CASES.items():
        cases.write(address, value)
    for index, (name, value, code) in enumerate([("name", "value", None), *VALUES]):
        values.write(index, 0, name)
        values.write(index, 1, value, book.add_format({"num_format": code or "General"}))
    for index, row in enumerate([("name", "value"), *FORMULAS]):
        formulas.write_row(index, 0, row)
    book.close()


def properties(**values):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


def connect(pipe):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", local)
    for _ in range(120):
        try:
            return resolver.resolve(f"uno:{pipe};StarOffice.ComponentContext")
        except NoConnectException:
            time.sleep(0.5)
    raise SystemExit("LibreOffice did not start")


def with_libreoffice(source, profile):
    pipe = f"pipe,name={profile.name};urp"
    office = subprocess.Popen(["soffice", "--headless", f"--accept={pipe}", f"-env:UserInstallation={profile.as_uri()}"])
    context = connect(pipe)
    desktop = context.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", context)
    try:
        save_copies(desktop.loadComponentFromURL(source.as_uri(), "_blank", 0, properties(Hidden=True)))
    finally:
        desktop.terminate()
        office.wait()


def save_copies(book):
    book.calculateAll()
    xlsx = "Calc MS Excel 2007 XML"
    encryption = (NamedValue("CryptoType", "Standard"), NamedValue("OOXPassword", "example"))
    password = uno.Any("[]com.sun.star.beans.NamedValue", encryption)
    for name, options in {
        "libreoffice.xlsx": dict(FilterName=xlsx),
        "encrypted.xlsx": dict(FilterName=xlsx, EncryptionData=password),
        "libreoffice.xls": dict(FilterName="MS Excel 97"),
        "libreoffice.ods": dict(FilterName="calc8"),
    }.items():
        book.storeToURL((HERE / name).as_uri(), properties(**options))
    book.close(True)


with_openpyxl(HERE / "openpyxl.xlsx")
with_xlsxwriter(HERE / "xlsxwriter.xlsx")
with tempfile.TemporaryDirectory() as folder:
    with_libreoffice(HERE / "openpyxl.xlsx", Path(folder))
