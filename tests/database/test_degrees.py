from cypherguard.database.plan.degrees import measure_anchor
from cypherguard.database.plan.details import Anchor
from cypherguard.database.transport.calls import complete
from cypherguard.database.transport.sending import Transport


def test_an_anchor_without_hops_is_measured_whether_or_not_it_matches(people):
    def measured(name):
        steps = measure_anchor(Anchor("p", "Person", "name"), {"=": [name]}, [], 100, 10)
        return complete(Transport(people.driver, {}).answer(steps))

    assert measured("nobody") == (0, {})
    assert measured("person7") == (1, {})
