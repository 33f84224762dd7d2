"""What the gate makes of a claim's content. Each row is lines, the verdict, the text, and any facts.

A verdict is a status, or else a piece of the rejection's reason.
"""

# ruff: noqa: E501

import pytest

from tests.project import Project

FILES = {
    "limits.py": 'RETRIES = 3\nWINDOW = 15 * 60\nSAFE = ("ls", "cat", "git status")\nTIMEOUT_MS = 2500\nSIZE = 2 << 20\n',
    "shop.py": """\
from limits import RETRIES, SAFE, WINDOW
def sell(item, dry_run=False, *, currency="EUR"):
    if dry_run:
        return None
    if not item.approved and item.price > 500:
        raise PermissionError("Ask the manager first")
    reserve(item)
    if item.fragile:
        wrap(item)
    charge(item, currency, timeout=30)
    for attempt in range(RETRIES):
        sleep(WINDOW)
    try:
        ship(item, carrier=os.getenv("CARRIER", "post"))
    except KeyError as error:
        raise LookupError(item) from error
    return item.name in SAFE
@tool("price_check")
def check(config):
    return post("/v1/prices", config.server.max_items)
""",
    "gate.go": """\
package gate
const idle = 90 * time.Second
func Open(key string, tries int) (bool, error) {
	if key == "" {
		return false, errNoKey
	}
	if tries >= 5 {
		return false, errLocked
	}
	client := &http.Client{Timeout: idle}
	reply(http.StatusTooManyRequests)
	return true, nil
}
""",
    "door.ts": """\
type Mode = "ask" | "auto";
export function open(mode: Mode, wait = 1500) {
  if (mode !== "auto") throw new RangeError("Not automatic");
  unlock();
  setTimeout(close, wait);
}
""",
    "oven.rs": """\
const SOAK: Duration = Duration::from_secs(120);
fn fire(heat: u32) -> Result<(), Fault> {
    if heat > 900 {
        return Err(Fault::TooHot);
    }
    wait(SOAK);
    Ok(())
}
""",
    "host.py": """\
def admit(host, names, limit):
    if host and not names:
        return None
    if not host or (names and any(name == "*" for name in names)):
        raise ValueError(host)
    if (found := names.get(host)) and not 1 <= limit <= 9:
        raise KeyError(found)
    while limit > 0:
        wait()
def prepare():
    if not make("cache", 700):
        return
    make("logs", 755)
    note = f"Step {step} failed"
    if step:
        note += f" ({step - 1} kept safely before)"
    step.notes["last"] = note
""",
    "Yard.java": "class Yard {\n  static final int LIMIT = 4;\n  boolean admits(int n) { return n < 7 && n < LIMIT; }\n}\n",
    "tune.py": """\
from limits import RETRIES
RETRIES = 9
PAUSE = 5
PAUSE *= 2
KINDS = ["a1", "b1"]
KINDS.append("c1")
SHIFT, RATE = -1, 0.25
LOW = 2
HIGH = 3
def tune(kind):
    wait(RETRIES, PAUSE, kind in KINDS)
    wait(LOW * HIGH, seconds=LOW * 60)
    notify()
    check()
    notify()
    rest(SLOW, HIGH)
""",
    "cap.ts": """\
const CAPS = { soft: 10, hard: 20 };
const MIXED = { hard: 20, ...other };
export const RETRIES = 5;
export function over(n: number) {
  return n > CAPS.hard || n < CAPS["soft"];
}
export const mixed = () => MIXED.hard;
""",
    "shop.yaml": "server:\n  max_items: 20\n",
}
ROWS = """
limits.py:1 | verified | `RETRIES` is 3.
limits.py:1 | `RETRIES` is 3 (limits.py:1) | `RETRIES` is 5.
limits.py:1-2 | `RETRIES` is 3 | `RETRIES` is 900.
limits.py:4 | verified | A call may take 2.5 seconds.
limits.py:4 | 2500 milliseconds | The timeout is 2500 seconds.
limits.py:5 | verified | A file may have 2 MB.
shop.py:11-12 | verified | It retries three times, with a window of 15 minutes.
shop.py:11-12 | `RETRIES` is 3 | It retries five times.
shop.py:11-12 | `WINDOW` is 900 | The window is 15 seconds.
shop.py:10 | verified | Charging has a 30-second timeout.
shop.py:10 | `timeout` is 30 seconds | Charging has a timeout of 30 minutes.
shop.py:7 | cited | It takes 4 hours.
shop.py:3-4 | verified | `dry_run` defaults to false.
shop.py:3-4 | `dry_run` is false | `dry_run` defaults to `True`.
shop.py:10 | `currency` is "EUR" | The default currency is "USD".
shop.py:14 | verified | The carrier falls back to `post` when `CARRIER` is unset.
shop.py:14 | is "post" | The carrier falls back to `courier` when `CARRIER` is unset.
shop.py:17 | verified | `SAFE` includes `ls` and `git status`.
shop.py:17 | its members are "ls" | The safe names include `ls`, `cat` and `git push`.
shop.py:17 | verified | `SAFE` does not include `rm`.
shop.py:17 | but it has it | `SAFE` does not include `cat`.
shop.py:7-10 | verified | It calls `reserve` before `charge`.
shop.py:7-10 | verified | After reserving the item, it charges for it.
shop.py:7-10 | `reserve` (shop.py:7) comes before `charge` | It calls `charge` and then `reserve`.
shop.py:7-10 | cited | It calls `wrap` before `charge`.
shop.py:5-6 | verified | It raises `PermissionError` when the item is not approved and its price is over 500.
shop.py:5-6 | cited | It raises `PermissionError` when the item is not approved.
shop.py:5-6 | cited | It raises `PermissionError` when the item is not approved and its price is at least 500.
shop.py:5-6 | when `not item.approved and item.price > 500` | It raises `PermissionError` when the item is approved.
shop.py:5-6 | raise `PermissionError` | It raises `ValueError`.
shop.py:5-6 | cited | It raises `PermissionError` when the moon is full.
shop.py:8-9 | verified | `wrap` is called only when the item is fragile.
shop.py:8-9 | when `item.fragile` | `wrap` is called unless the item is fragile.
shop.py:3-4 | verified | It returns `None` if `dry_run` is set.
shop.py:13-16 | verified | A `KeyError` is turned into a `LookupError`.
shop.py:7-10 | cited | `reserve` runs before it wraps, and `charge` after.
shop.py:7-10 | cited | It never charges twice over.
shop.py:5-6 | verified | Dear things need a nod, if approval was withheld from them. | raises PermissionError when not item.approved and item.price > 500
shop.py:5-6 | verified | Things at a high price need a nod. | raises PermissionError when 500 < item.price && !item.approved
shop.py:5-6 | cited | Dear things. | raises PermissionError when not item.approved
shop.py:5-6 | when `not item.approved and item.price > 500` | Dear things. | raises PermissionError when item.approved
shop.py:5-6 | cited | Things are refused when the shop is closed. | raises PermissionError when not item.approved and item.price > 500
limits.py:3 | verified | It asks about a command other than "ls", "cat" or "git status".
shop.py:2-4 | cited | It sells nothing with `dry_run` true.
shop.py:5-6 | verified | A high price is refused. | raises when not item.approved and item.price > 500
shop.py:3-4 | cited | A dry run never touches the stock. | returns when dry_run
shop.py:7-10 | verified | `sell` calls `reserve`. | calls reserve
shop.py:7-10 | cited | A thing is reserved for a fortnight, at the buyer's expense. | calls reserve
shop.py:7-10 | cited | The receipt is printed before the till opens. | reserve before charge
shop.py:5-6 | when `not item.approved and | Dear things. | raises PermissionError when not item.approved or item.price > 500
shop.py:7 | verified | It holds the item. | calls reserve unless dry_run
shop.py:7-10 | verified | Reserving comes first, and charging last. | reserve before charge
shop.py:7-10 | comes before `charge` | Paying comes first. | charge before reserve
shop.py:11-12 | verified | It waits. | WINDOW = 15 minutes
shop.py:11-12 | `RETRIES` is 3 | It retries. | RETRIES = 4
shop.py:17 | verified | Listing is safe. | "ls" in SAFE
shop.py:17 | its members are | Removing is safe. | "rm" in SAFE
shop.py:20 | cited | The `price_check` tool, or `/price_check`, sends a `POST` as `server.max_items` in `shop.yaml` says.
shop.py:20 | `min_items` does not occur | It reads `min_items`.
host.py:4-5 | verified | Refuses. | raises ValueError when not host or (names and any(name == '*' for name in names))
host.py:4-5 | cited | Refuses. | raises ValueError when not host
host.py:6-7 | verified | Refuses. | raises KeyError when found and not 1 <= limit <= 9
host.py:8-9 | verified | Waits. | calls wait when limit > 0
host.py:13 | verified | It makes the folder with mode 755.
host.py:13 | cited | It makes the folder with mode 700.
limits.py:1 | cited | The retries are set at limits.py:17-18, and on line 12.
shop.py:5-6 | cited | A price from 501 up needs approval.
host.py:14-16 | verified | The note says "kept safely".
shop.py:3-4 | verified | A dry run sells nothing. | returns when dry_run
shop.py:3-4 | verified | A dry run sells nothing. | leaves when dry_run
shop.py:3-4 | when `dry_run` | A dry run sells nothing. | leaves unless dry_run
shop.py:7 | It has no exit | It stops. | leaves
shop.py:7 | does not show | It does something. | calls
shop.py:3-4 | cited | A `dry_run` of true sells nothing.
host.py:17 | verified | It is noted. | writes step.notes
shop.yaml:2 | `max_items` is 20 | `server.max_items` is 50.
gate.go:10 | verified | The client's timeout is 90 seconds.
gate.go:10 | is 90 seconds | The client's timeout is 2 minutes.
gate.go:11 | verified | It replies with 429.
gate.go:4-9 | verified | It returns `errNoKey` when the key is empty.
gate.go:4-9 | when `key == ""` | It returns `errNoKey` when the key is not empty.
gate.go:4-9 | verified | It returns `errLocked` once there are at least 5 tries.
gate.go:4-9 | verified | It locks. | returns errLocked when tries >= 5
door.ts:1 | verified | A `Mode` is one of `ask` or `auto`.
door.ts:1 | its members are | A `Mode` is one of `ask`, `auto` or `never`.
door.ts:5 | verified | It closes after 1.5 seconds.
door.ts:3-5 | verified | It throws a `RangeError` unless the mode is "auto".
door.ts:3-5 | when `mode !== "auto"` | It throws a `RangeError` when the mode is "auto".
oven.rs:6 | verified | The soak lasts 2 minutes.
oven.rs:3-5 | verified | It fails with heat. | returns TooHot when heat > 900
oven.rs:3-5 | is 900 | A heat above 950 is refused.
Yard.java:2 | `LIMIT` is 4 | `LIMIT` is 6.
Yard.java:3 | cited | It admits a few, if there is room.
tune.py:16 | cited | `SLOW` is 40.
tune.py:16 | cited | `SLOW` is 3.
oven.rs:3-5 | cited | It fails when the heat is below the limit. | returns TooHot when heat > 900
oven.rs:3-5 | cited | It fails unless the heat is excessive. | returns TooHot when heat > 900
oven.rs:3-5 | cited | It fails when the heat is at least 900. | returns TooHot when heat > 900
oven.rs:3-5 | verified | It fails when the heat is over the limit. | returns TooHot when heat > 900
oven.rs:3-5 | verified | It fails unless the heat is at most the limit. | returns TooHot when heat > 900
host.py:2-3 | cited | It gives up when a host is there or the names are lost. | returns when host and not names
oven.rs:3-5 | verified | A heat above 900 is refused.
oven.rs:3-5 | cited | A heat of at most 900 is refused.
oven.rs:3-5 | cited | A heat of exactly 900 is refused.
oven.rs:3-5 | cited | A heat under the limit is refused. | returns TooHot when heat > 900
oven.rs:3-5 | cited | A great heat is not refused. | returns TooHot when heat > 900
oven.rs:3-5 | verified | A heat over the limit is refused. | returns TooHot when heat > 900
oven.rs:6 | cited | `SOAK` is between 1 minute and 5 minutes.
oven.rs:3-5 | cited | The heat must be 900 or more.
oven.rs:6 | cited | `SOAK` is more than 2 minutes.
oven.rs:6 | cited | `SOAK` is under 5 minutes.
oven.rs:6 | cited | The soak is shorter than 5 minutes.
oven.rs:6 | cited | The soak lasts a third of 6 minutes.
limits.py:1 | cited | `RETRIES` is not 3.
limits.py:1 | cited | `RETRIES` is not 3. | RETRIES = 3
limits.py:1 | cited | `RETRIES` is nearly 4.
limits.py:5 | verified | `SIZE` is 2 MiB.
shop.py:17 | cited | `SAFE` excludes "cat".
shop.py:17 | cited | `SAFE` leaves out "ls" and "cat".
shop.py:17 | cited | "rm" is absent from `SAFE`.
shop.py:17 | cited | Unlike "rm", "ls" is in `SAFE`.
shop.py:17 | verified | `SAFE` has 3 members.
shop.py:17 | cited | `SAFE` is "ls" and "cat".
shop.py:17 | it also has "git status" | `SAFE` has only "ls" and "cat".
shop.py:17 | verified | `SAFE` has only "ls", "cat" and "git status".
tune.py:11 | cited | `RETRIES` is 3.
tune.py:11 | cited | `PAUSE` is 5.
tune.py:11 | cited | `PAUSE` is 10.
tune.py:11 | cited | "c1" is in `KINDS`.
tune.py:11 | cited | It is not one. | "c1" not in KINDS
tune.py:7 | verified | `SHIFT` is \u22121.
tune.py:7 | cited | `SHIFT` is minus 1.
tune.py:7 | verified | `RATE` is 25%.
tune.py:7 | cited | `RATE` is 0.25%.
tune.py:8-9 | verified | `LOW` and `HIGH` are 2 and 3.
tune.py:8-9 | `LOW` is 2 | `LOW` and `HIGH` are 3 and 2.
tune.py:12 | cited | It waits 3 rounds (`HIGH`).
tune.py:14-15 | cited | It calls `check` before `notify`.
cap.ts:5 | verified | `CAPS.hard` is 20, and the soft cap is 10.
cap.ts:5 | `hard` is 20 | `CAPS.hard` is 10.
cap.ts:7 | cited | `MIXED.hard` is 20.
limits.py:1 cap.ts:3 | cited | `RETRIES` is 3 on each side.
limits.py:1 tune.py:8 | cited | `RETRIES` is 3, as both are.
limits.py:1 cap.ts:3 | verified | `RETRIES` is 3 in Python, and `RETRIES` is 5 in the browser.
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ETHOGRAM_HOME", str(tmp_path_factory.mktemp("home")))
        yield Project(tmp_path_factory.mktemp("shop"), FILES).handbook


def judged(handbook, evidence, text, *facts):
    claim = {"text": text, "evidence": evidence.split(), "facts": facts}
    answer = handbook.submit_unit("trial", "Trial", edge_cases=[claim])
    return answer["claims"][0] if answer["claims"] else {"status": "rejected"} | answer["rejected"][0]


@pytest.mark.parametrize("row", ROWS.strip().split("\n"))
def test_a_claim(shop, row):
    evidence, expected, *claim = row.split(" | ")
    found = judged(shop, evidence, *claim)
    assert expected == found["status"] or expected in found.get("reason", ""), found


@pytest.mark.parametrize(
    ("evidence", "text"),
    [
        ("shop.py:5-6", "Dear things are refused if their price is steep."),
        ("shop.py:11-12", "It sleeps for a window of time."),
        ("shop.py:7", "It reserves the item."),
        ("gate.go:7-9", "It gives up when pestered with tries."),
    ],
)
def test_a_cited_claim_comes_back_with_a_fact_that_proves_it(shop, evidence, text):
    first = judged(shop, evidence, text)
    fact = first["unchecked"][0].partition("add the fact: ")[2]
    assert (first["status"], judged(shop, evidence, text, fact)["status"]) == ("cited", "verified")
