MATCH (p:Person {name: 'Fritz Lang'}) DETACH DELETE p;

MATCH (m:Movie) RETURN m.title;
