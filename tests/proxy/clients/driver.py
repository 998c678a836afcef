"""A service that knows nothing of cypherguard. It prints what it read, and the code of each refused write."""

import sys

import neo4j

READ = "MATCH (p:Person {id: $id}) RETURN p.name AS name LIMIT 1"
WRITE = "CREATE (:Note)"

with neo4j.GraphDatabase.driver(sys.argv[1], auth=("neo4j", "not-checked")) as driver, driver.session() as session:
    driver.verify_connectivity()

    def explicitly(query):
        with session.begin_transaction() as tx:
            return tx.run(query, id=7).value()

    for run in (
        lambda query: [record[0] for record in driver.execute_query(query, id=7).records],
        lambda query: session.run(query, id=7).value(),
        lambda query: session.execute_write(lambda tx: tx.run(query, id=7).value()),
        explicitly,
    ):
        try:
            run(WRITE)
        except neo4j.exceptions.ClientError as error:
            print(error.code)
        print(*run(READ))
