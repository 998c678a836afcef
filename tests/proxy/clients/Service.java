import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.neo4j.driver.AuthTokens;
import org.neo4j.driver.GraphDatabase;
import org.neo4j.driver.Record;
import org.neo4j.driver.exceptions.ClientException;

/** A service that knows nothing of cypherguard. It prints what it read, and the code of each refused write. */
public class Service {
    static final String READ = "MATCH (p:Person {id: $id}) RETURN p.name AS name LIMIT 1";
    static final String WRITE = "CREATE (:Note)";

    public static void main(String[] args) {
        Map<String, Object> parameters = Map.of("id", 7);
        try (var driver = GraphDatabase.driver(args[0], AuthTokens.basic("neo4j", "not-checked"));
                var session = driver.session()) {
            driver.verifyConnectivity();
            List<Function<String, List<Record>>> ways = List.of(
                    query -> driver.executableQuery(query).withParameters(parameters).execute().records(),
                    query -> session.run(query, parameters).list(),
                    query -> session.executeWrite(tx -> tx.run(query, parameters).list()),
                    query -> {
                        try (var tx = session.beginTransaction()) {
                            var records = tx.run(query, parameters).list();
                            tx.commit();
                            return records;
                        }
                    });
            for (var run : ways) {
                try {
                    run.apply(WRITE);
                } catch (ClientException error) {
                    System.out.println(error.code());
                }
                System.out.println(run.apply(READ).get(0).get("name").asString());
            }
        }
    }
}
