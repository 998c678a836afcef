:param title => 'Metropolis'

MATCH (p:Person)-[r:ACTED_IN]->(:Movie {title: $title})
RETURN p.name, r.roles
LIMIT 10;

// One row, so it needs no LIMIT. A keyword in a string is only text.
MATCH (m:Movie)
WHERE m.tagline CONTAINS 'DELETE'
RETURN count(m);
