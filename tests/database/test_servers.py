def test_reset_leaves_a_new_database(neo4j_any):
    neo4j_any.run("CREATE CONSTRAINT `odd name` IF NOT EXISTS FOR (n:Reset) REQUIRE n.id IS UNIQUE")
    neo4j_any.run("CREATE FULLTEXT INDEX reset_words IF NOT EXISTS FOR (n:Reset) ON EACH [n.text]")
    neo4j_any.run("CREATE (:Reset {id: 1})-[:TO]->(:Reset {id: 2})")
    neo4j_any.reset()
    assert neo4j_any.run("MATCH (n) RETURN count(n) AS n") == [{"n": 0}]
    assert neo4j_any.run("SHOW INDEXES YIELD type") == [{"type": "LOOKUP"}] * 2
