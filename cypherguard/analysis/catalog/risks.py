"""What each procedure and function really does, whatever mode it declares.

In these tables a word that ends in a dot is the namespace of the names after it.
"""

from __future__ import annotations

from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import product
from typing import Literal

Risk = Literal["harmless", "write", "schema", "admin", "dynamic", "external", "sensitive", "unknown"]

_HARMLESS_BUILT_IN_FUNCTIONS = """
    abs acos all allReduce any asin atan atan2 avg btrim cardinality ceil ceiling char_length character_length coalesce
    coll.distinct coll.flatten coll.indexOf coll.insert coll.max coll.min coll.remove coll.sort collect collect_list cos
    cosh cot coth count date date.realtime date.statement date.transaction date.truncate datetime datetime.fromepoch
    datetime.fromepochmillis datetime.realtime datetime.statement datetime.transaction datetime.truncate
    db.nameFromElementId degrees duration duration.between duration.inDays duration.inMonths duration.inSeconds
    duration_between e elementId endNode exists exp file floor format graph.byElementId graph.byName haversin head id
    isEmpty isNaN keys labels last left length linenumber ln local_datetime local_time localdatetime
    localdatetime.realtime localdatetime.statement localdatetime.transaction localdatetime.truncate localtime
    localtime.realtime localtime.statement localtime.transaction localtime.truncate log log10 lower ltrim max min nodes
    none normalize nullIf path_length percentile_cont percentile_disc percentileCont percentileDisc pi point
    point.distance point.withinBBox properties property_exists radians rand randomUUID range reduce relationships
    replace reverse right round rtrim sign sin single sinh size split sqrt startNode stDev stdev_pop stdev_samp stDevP
    string.indexOf string.join string.regexReplace substring sum tail tan tanh time time.realtime time.statement
    time.transaction time.truncate timestamp toBoolean toBooleanList toBooleanOrNull toFloat toFloatList toFloatOrNull
    toInteger toIntegerList toIntegerOrNull toLower toString toStringList toStringOrNull toUpper trim type upper uuid
    uuid.leastSignificantBits uuid.mostSignificantBits valueType vector vector.similarity.cosine
    vector.similarity.euclidean vector_dimension_count vector_distance vector_norm zoned_datetime zoned_time
"""
_SENSITIVE_BUILT_IN_FUNCTIONS = "graph.names graph.propertiesByName"

# Built-in procedures and all of APOC Core.
_CATALOG: dict[Risk, str] = {
    # Changes data or takes write locks, or runs Cypher from a string in a mode that can.
    "write": """
        apoc.atomic. add concat insert remove subtract update
        apoc.convert. setJsonProperty
        apoc.create. addLabels node nodes relationship removeLabels removeProperties removeRelProperties setLabels
            setProperties setProperty setRelProperties setRelProperty
        apoc.cypher. doIt runMany runSchema runWrite
        apoc.do. case when
        apoc.example. movies
        apoc.graph. fromDocument
        apoc.import. csv graphml json xml
        apoc.lock. all nodes rels
        apoc.merge. node node.eager nodeWithStats nodeWithStats.eager relationship relationship.eager
            relationshipWithStats relationshipWithStats.eager
        apoc.nodes. delete link
        apoc.periodic. commit countdown iterate repeat submit truncate
        apoc.refactor. categorize cloneNodes cloneSubgraph cloneSubgraphFromPaths collapseNode deleteAndReconnect
            extractNode from invert mergeNodes mergeRelationships normalizeAsBoolean rename.label rename.nodeProperty
            rename.type rename.typeProperty setType to
        apoc.trigger. add install
        db. create.setNodeVectorProperty create.setRelationshipVectorProperty create.setVectorProperty createLabel
            createProperty createRelationshipType
    """,
    # Creates or drops indexes or constraints.
    "schema": """
        apoc.schema. assert
        db. index.vector.createNodeIndex
    """,
    # Changes the state or the settings of the server.
    "admin": """
        apoc.periodic. cancel
        apoc.trigger. drop dropAll pause remove removeAll resume start stop
        apoc.warmup. run
        db. clearQueryCaches prepareForReplanning resampleIndex resampleOutdatedIndexes stats.clear stats.collect
            stats.stop
        dbms. killConnection killConnections upgrade
        tx. setMetaData
    """,
    # Runs Cypher from a string. The `.of` pair takes a query for a graph; `apoc.search` pastes names into one.
    "dynamic": """
        apoc. case when
        apoc.cypher. run runFirstColumnMany runFirstColumnSingle runManyReadOnly runTimeboxed
        apoc.export. arrow.query arrow.stream.query csv.query cypher.query graphml.query json.query
        apoc.graph. fromCypher
        apoc.meta. data.of graph.of
        apoc.search. multiSearchReduced node nodeAll nodeAllReduced nodeReduced
    """,
    # Opens files or the network.
    "external": """
        apoc.export. arrow.all arrow.graph arrow.stream.all arrow.stream.graph csv.all csv.data csv.graph cypher.all
            cypher.data cypher.graph cypher.schema graphml.all graphml.data graphml.graph json.all json.data json.graph
        apoc.load. json jsonArray jsonParams xml
        apoc.log. stream
        apoc.spatial. geocode geocodeOnce reverseGeocode
    """,
    # Reads settings or other people's work, or waits or locks for as long as it is asked to.
    "sensitive": """
        apoc.lock. read.nodes read.rels
        apoc.periodic. list
        apoc.trigger. list show
        apoc.util. sleep
        db. awaitIndex awaitIndexes index.fulltext.awaitEventuallyConsistentIndexRefresh stats.retrieve
            stats.retrieveAllAnonymized stats.status
        dbms. cluster.routing.getRoutingTable listCapabilities listConfig listConnections queryJmx
            routing.getRoutingTable upgradeStatus
    """,
    # Reads the graph or computes. What these create is virtual. Every name is listed, so a new one is unknown.
    "harmless": """
        apoc. help version
        apoc.agg. first graph last maxItems median minItems nth percentiles product slice statistics
        apoc.algo. aStar aStarConfig allSimplePaths cover dijkstra
        apoc.any. isDeleted properties property
        apoc.bitwise. op
        apoc.coll. avg combinations contains containsAll containsAllSorted containsDuplicates containsSorted different
            disjunction dropDuplicateNeighbors duplicates duplicatesWithCount elements fill flatten frequencies
            frequenciesAsMap indexOf insert insertAll intersection isEqualCollection max min occurrences pairWithOffset
            pairs pairsMin partition randomItem randomItems remove removeAll runningTotal set shuffle sort sortMaps
            sortMulti sortNodes sortText split stdev subtract sum sumLongs toSet union unionAll zip zipToRows
        apoc.convert. fromJsonList fromJsonMap getJsonProperty getJsonPropertyMap toJson toList toMap toNode toNodeList
            toRelationship toRelationshipList toSet toSortedJsonMap toTree
        apoc.create. clonePathToVirtual clonePathsToVirtual uuid uuidBase64 uuidBase64ToHex uuidHexToBase64 uuids vNode
            vNodes vRelationship virtual.fromNode virtualPath
        apoc.data. url
        apoc.date. add convert convertFormat currentTimestamp field fields format fromISO8601 parse systemTimezone
            toISO8601 toYears
        apoc.diff. nodes
        apoc.graph. from fromDB fromData fromPath fromPaths validateDocument
        apoc.hashing. fingerprint fingerprintGraph fingerprinting
        apoc.json. path
        apoc.label. exists
        apoc.map. clean flatten fromLists fromNodes fromPairs fromValues get groupBy groupByMulti merge mergeList mget
            removeKey removeKeys setEntry setKey setLists setPairs setValues sortedProperties submap unflatten
            updateTree values
        apoc.math. cosh coth csch maxByte maxDouble maxInt maxLong minByte minDouble minInt minLong regr sech sigmoid
            sigmoidPrime sinh tanh
        apoc.meta. cypher.isType cypher.type cypher.types data graph graphSample nodeTypeProperties nodes.count
            relTypeProperties schema stats subGraph
        apoc.neighbors. athop athop.count byhop byhop.count tohop tohop.count
        apoc.node. degree degree.in degree.out id labels relationship.exists relationship.types relationships.exist
        apoc.nodes. collapse connected cycles get group isDense relationship.types relationships.exist rels
        apoc.number. arabicToRoman exact.add exact.div exact.mul exact.sub exact.toExact exact.toFloat exact.toInteger
            format parseFloat parseInt romanToArabic
        apoc.path. combine create elements expand expandConfig slice spanningTree subgraphAll subgraphNodes
        apoc.paths. toJsonTree
        apoc.rel. endNode id startNode type
        apoc.schema. node.constraintExists node.indexExists nodes properties.distinct properties.distinctCount
            relationship.constraintExists relationship.indexExists relationships
        apoc.scoring. existence pareto
        apoc.spatial. sortByDistance
        apoc.stats. degrees
        apoc.temporal. format formatDuration toZonedTemporal
        apoc.text. base64Decode base64Encode base64UrlDecode base64UrlEncode byteCount bytes camelCase capitalize
            capitalizeAll charAt clean code compareCleaned decapitalize decapitalizeAll distance doubleMetaphone format
            fuzzyMatch hammingDistance hexCharAt hexValue indexOf indexesOf jaroWinklerDistance join levenshteinDistance
            levenshteinSimilarity lpad phonetic phoneticDelta random regexGroups regexGroupsByName regreplace repeat
            replace rpad slug snakeCase sorensenDiceSimilarity split swapCase toCypher toUpperCase upperCamelCase
            urldecode urlencode
        apoc.util. compress decompress md5 sha1 sha256 sha384 sha512 validate validatePredicate
        apoc.xml. parse
        db. index.fulltext.listAvailableAnalyzers index.fulltext.queryNodes index.fulltext.queryRelationships
            index.vector.queryNodes index.vector.queryRelationships info labels ping propertyKeys relationshipTypes
            schema.nodeTypeProperties schema.relTypeProperties schema.visualization
        dbms. components info
        tx. getMetaData
    """,
}

# Graph Data Science 2. In the modes `stream` and `stats` an algorithm only reads a graph that is already projected.
# `estimate` is not one of them, since it can run the Cypher of a projection from a string.
_GDS_ALGORITHMS = """
    allShortestPaths allShortestPaths.delta allShortestPaths.dijkstra articleRank articulationPoints bellmanFord
    betweenness bfs bridges closeness closeness.harmonic conductance dag.longestPath dag.topologicalSort degree dfs
    eigenvector fastRP graphSage hashgnn hits influenceMaximization.celf k1coloring kcore kmeans knn knn.filtered
    labelPropagation leiden localClusteringCoefficient louvain maxkcut modularity modularityOptimization node2vec
    nodeSimilarity nodeSimilarity.filtered pageRank prizeSteinerTree randomWalk scaleProperties scc shortestPath.astar
    shortestPath.dijkstra shortestPath.yens sllpa spanningTree steinerTree triangleCount wcc
    pipeline.linkPrediction.predict pipeline.nodeClassification.predict pipeline.nodeRegression.predict
"""
_GDS_OTHERS = """
    isLicensed list triangles version
    graph. exists list graphProperty.stream nodeProperties.stream nodeProperty.stream relationshipProperties.stream
        relationshipProperty.stream relationships.stream streamNodeProperties streamNodeProperty
        streamRelationshipProperties streamRelationshipProperty
    linkprediction. adamicAdar commonNeighbors preferentialAttachment resourceAllocation sameCommunity totalNeighbors
    ml. oneHotEncoding
    model. exists list
    pipeline. exists list
    similarity. cosine euclidean euclideanDistance jaccard overlap pearson
    util. NaN asNode asNodes infinity isFinite isInfinite nodeProperty
"""

# Globs for names outside the catalog: Enterprise, APOC Extended and 4.x, Graph Data Science, neosemantics, Spatial
# and GenAI. The first match counts. None is harmless.
_ELSEWHERE: dict[Risk, str] = {
    "sensitive": """
        apoc. config.* custom.list custom.show dv.catalog.list dv.catalog.show metrics.* monitor.* static.get*
            static.list systemdb.graph uuid.list uuid.show
        db. cdc.* listLocks
        dbms. list* scheduler.failedJobs scheduler.groups scheduler.jobs security.list* showCurrentUser
            showTopologyGraphConfig
        gds. *.estimate debug.* config.*.list license.state *listProgress memory.* *systemMonitor *userLog
    """,
    "write": """
        apoc. algo.community atomic.* create.* custom.* cypher.mapParallel* cypher.parallel* cypher.runFile
            cypher.runFiles cypher.runSchemaFile* do.* dv.queryAndLink generate.*
            graph.fromDocument import.* load.directory.async.add merge.* ml.query nlp.*.graph periodic.*
            refactor.* systemdb.execute trigger.* ttl.* uuid.* vectordb.*AndUpdate
        db. create.*
        gds. *.write *.write.* *.write[A-Z]* *.export
        n10s. *.import *.import.* *.import[A-Z]* *.delete.* add.* graphconfig.drop graphconfig.init graphconfig.set
            mapping.add* mapping.drop* nsprefixes.add* nsprefixes.remove* validation.shacl.drop*
        spatial. add* import* remove* set* update*
    """,
    "schema": """
        apoc. index.*
        db. createIndex createNodeKey createUniquePropertyConstraint index.fulltext.create* index.fulltext.drop
    """,
    "admin": """
        apoc. load.directory.async.remove* log.debug log.error log.info log.warn static.set
        db. checkpoint
        dbms. cleanup* cluster.* kill* quarantineDatabase scheduler.profile security.* set* unquarantineDatabase
        gds. *.drop *.mutate *.project *.project.* *.train backup config.*.set model.delete model.load model.publish
            model.store restore graph.filter *graph.generate *graph.sample.* *.toUndirected *pipeline.*.add*
            *pipeline.*.configure* *pipeline.*.create *pipeline.*.selectFeatures
    """,
    "dynamic": """
        apoc. cypher.* diff.graphs
    """,
    "external": """
        ai. *
        apoc. bolt.* couchbase.* dv.* es.* export.* gephi.* kafka.* load.* ml.* model.jdbc mongo.* mongodb.* nlp.*
            redis.* vectordb.*
        gds. *.export.csv
        genai. *
        n10s. *.fetch
        streams. *
    """,
}


def names_in(table: str) -> Iterator[str]:
    namespace = ""
    for word in table.split():
        if word.endswith("."):
            namespace = word
        else:
            yield namespace + word


_BY_NAME: dict[str, Risk] = {name: risk for risk, table in _CATALOG.items() for name in names_in(table)}
# Many began in the tiers alpha and beta, and still answer to those names.
_BY_NAME |= {
    f"gds.{tier}{name}": "harmless"
    for name in (*names_in(_GDS_OTHERS), *map(".".join, product(_GDS_ALGORITHMS.split(), ("stream", "stats"))))
    for tier in ("", "alpha.", "beta.")
}
_BY_LOWER_NAME: dict[str, Risk] = {
    **dict.fromkeys(_HARMLESS_BUILT_IN_FUNCTIONS.lower().split(), "harmless"),
    **dict.fromkeys(_SENSITIVE_BUILT_IN_FUNCTIONS.lower().split(), "sensitive"),
}


def risk_of(name: str) -> Risk:
    """The risk of calling a procedure or function. Only the names of built-in functions ignore case."""
    if name in _BY_NAME:
        return _BY_NAME[name]
    if name.isascii() and name.lower() in _BY_LOWER_NAME:
        return _BY_LOWER_NAME[name.lower()]
    for risk, table in _ELSEWHERE.items():
        if any(fnmatchcase(name, glob) for glob in names_in(table) if name.startswith(glob.partition(".")[0])):
            return risk
    return "unknown"
