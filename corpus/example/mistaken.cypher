MATCH (m:Movies) RETURN count(m);

MATCH (m:Movie)-[:DIRECTED]->(p:Person) RETURN p.name LIMIT 5;
