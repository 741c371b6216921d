"""One download, checked by hash, that leaves nothing behind when it fails."""

import os
import time
import warnings
from pathlib import Path
from typing import Any

import requests
import urllib3

from mtlib._errors import InputError

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "IProgress")  # in a notebook, about a progress bar that we never show
    import pooch

PATIENCE = 5.0  # seconds without an answer, or at a trickle, before a download counts as stalled
_TRICKLE = 4096  # bytes a second


class Unavailable(InputError):
    """A file is not on this machine and could not be downloaded."""


def cache_folder() -> Path:
    """Where downloads are kept."""
    return Path(os.environ.get("MTLIB_CACHE") or pooch.os_cache("mtlib"))


def download(url: str, sha256: str, target: Path) -> Path:
    """Fetch `url` to `target`. A failed transfer is `Unavailable`; altered content is a plain error."""

    def fetch(url: str, output: str, *_: Any) -> None:
        started, received = time.monotonic(), 0
        with requests.get(url, stream=True, timeout=PATIENCE) as response, Path(output).open("wb") as file:
            response.raise_for_status()
            while chunk := response.raw.read1(2**16, decode_content=True):
                received += file.write(chunk)
                if time.monotonic() - started > PATIENCE + received / _TRICKLE:
                    raise requests.Timeout

    created = [folder for folder in target.parents if not folder.exists()]
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", target.name, target.parent, downloader=fetch))
    except (requests.Timeout, urllib3.exceptions.TimeoutError):
        cause = "the download stalled"
    except requests.HTTPError as error:
        cause = f"the server refused it ({error})"
    except urllib3.exceptions.HTTPError:
        cause = "the download was truncated"
    except requests.RequestException:
        cause = "the connection was refused, or there is no network"
    except ValueError:
        raise InputError(f"{url} was altered: its SHA-256 is not {sha256}, so it was discarded") from None
    finally:
        for folder in created:
            if folder.exists() and not any(folder.iterdir()):
                folder.rmdir()
    raise Unavailable(f"could not fetch {url}: {cause}. Set MTLIB_DATA to a folder that holds the file")
