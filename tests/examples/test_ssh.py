from datetime import datetime, timedelta

from tests.examples.running import of_type, on_both_runtimes, real_data, run


def attempts(path):
    """The log's failed passwords and logins, read by splitting rather than by a pattern."""
    for line in path.read_text().splitlines():
        origin, _, message = line[16:].partition(": ")
        if " sshd[" not in origin:
            continue
        when = datetime.strptime(f"2017 {line[:15]}", "%Y %b %d %H:%M:%S")
        tries = 1
        if message.startswith("message repeated"):
            tries, message = int(message.split()[2]), message.partition("[ ")[2]
        if message.startswith(("Failed password ", "Accepted ")):
            head, _, tail = message.rpartition(" from ")
            outcome, method, _, user = head.split(" ", 3)
            yield when, outcome, method, user.removeprefix("invalid user "), tail.split()[0], tries


def expected(path):
    failures, attacks, results = [], [], []
    for when, outcome, method, user, source, tries in attempts(path):
        if outcome == "Accepted":
            if any(by == source and when - at <= timedelta(hours=1) for at, by in attacks):
                fields = {"source": source, "user": user, "method": method}
                results.append(("LoginAfterGuessing", when, fields))
            continue
        failures.append((when, source, user, tries))
        recent = [f for f in failures if f[1] == source and when - f[0] <= timedelta(minutes=5)]
        total = sum(each[3] for each in recent)
        if total - tries < 10 <= total:
            attacks.append((when, source))
            users = len({each[2] for each in recent if each[2]})
            ts = f"{when.isoformat()}Z"
            results.append(
                ("Guessing", when, {"ts": ts, "source": source, "tries": total, "users": users})
            )
    return results


@on_both_runtimes
def test_guessing_and_the_logins_after_it(runtime):
    log = real_data("ssh/auth.log")
    results = run("ssh", runtime, "-i", log, "--year", "2017")
    assert results == expected(log)
    guessed = {"source": "24.151.103.17", "user": "elastic_user_0", "method": "password"}
    assert (datetime(2017, 3, 30, 16, 1, 36), guessed) in of_type(results, "LoginAfterGuessing")
