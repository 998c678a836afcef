// A service that knows nothing of cypherguard. It prints what it read, and the code of each refused write.
const neo4j = require('neo4j-driver')

const READ = 'MATCH (p:Person {id: $id}) RETURN p.name AS name LIMIT 1'
const WRITE = 'CREATE (:Note)'

async function main () {
  const driver = neo4j.driver(process.argv[2], neo4j.auth.basic('neo4j', 'not-checked'))
  await driver.getServerInfo()
  const session = driver.session()
  const parameters = { id: neo4j.int(7) }

  async function explicitly (query) {
    const tx = session.beginTransaction()
    try {
      const result = await tx.run(query, parameters)
      await tx.commit()
      return result
    } finally {
      await tx.close()
    }
  }

  for (const run of [
    query => driver.executeQuery(query, parameters),
    query => session.run(query, parameters),
    query => session.executeWrite(tx => tx.run(query, parameters)),
    explicitly
  ]) {
    await run(WRITE).catch(error => console.log(error.code))
    console.log((await run(READ)).records[0].get('name'))
  }
  await session.close()
  await driver.close()
}

main()
