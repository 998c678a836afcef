from tests.docs import run_page


def test_the_manual(office, monkeypatch):
    for name, value in office.environment.items():
        monkeypatch.setenv(name, value)
    run_page("docs/access.md")["db"].close()
