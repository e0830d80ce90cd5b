# Usage: client.py CLIENT URL...   Prints a line for each URL: the status and the body, or "failed".
import importlib
import sys
import urllib.error
import urllib.request

name, *urls = sys.argv[1:]


def with_urllib(url):
    try:
        with urllib.request.urlopen(url) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, ""


def with_session(url):
    response = session.get(url)
    return response.status_code, response.text


if name != "urllib":
    library = importlib.import_module(name)
    session = library.Session() if name == "requests" else library.Client(timeout=None)

for url in urls:
    try:
        status, body = with_urllib(url) if name == "urllib" else with_session(url)
        print(f"{status} {body}".strip())
    except Exception as error:
        print(url, repr(error), file=sys.stderr)
        print("failed")
