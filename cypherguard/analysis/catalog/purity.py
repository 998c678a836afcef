"""Which procedures and plug-in functions cannot see into the graph."""

from cypherguard.analysis.catalog.risks import names_in

# None of these takes a MAP: the server hands a node's properties to an argument of that type.
_PURE = frozenset(
    names_in("""
        apoc. version
        apoc.agg. first last maxItems median minItems nth percentiles product slice statistics
        apoc.bitwise. op
        apoc.coll. avg combinations contains containsAll containsAllSorted containsDuplicates containsSorted different
            disjunction dropDuplicateNeighbors duplicates duplicatesWithCount fill flatten frequencies frequenciesAsMap
            indexOf insert insertAll intersection isEqualCollection max min occurrences pairWithOffset pairs pairsMin
            partition randomItem randomItems remove removeAll runningTotal set shuffle sort split stdev subtract sum
            sumLongs toSet union unionAll zip zipToRows
        apoc.convert. fromJsonList fromJsonMap toList toSet
        apoc.create. uuid uuidBase64 uuidBase64ToHex uuidHexToBase64 uuids
        apoc.data. url
        apoc.date. add convert convertFormat currentTimestamp field fields format fromISO8601 parse systemTimezone
            toISO8601 toYears
        apoc.json. path
        apoc.map. fromLists fromPairs fromValues
        apoc.math. cosh coth csch maxByte maxDouble maxInt maxLong minByte minDouble minInt minLong sech sigmoid
            sigmoidPrime sinh tanh
        apoc.meta. cypher.isType cypher.type
        apoc.number. arabicToRoman exact.add exact.div exact.mul exact.sub exact.toExact exact.toFloat exact.toInteger
            format parseFloat parseInt romanToArabic
        apoc.scoring. existence pareto
        apoc.temporal. format formatDuration toZonedTemporal
        apoc.text. base64Decode base64Encode base64UrlDecode base64UrlEncode byteCount bytes camelCase capitalize
            capitalizeAll charAt clean code compareCleaned decapitalize decapitalizeAll distance doubleMetaphone format
            fuzzyMatch hammingDistance hexCharAt hexValue indexOf indexesOf jaroWinklerDistance join levenshteinDistance
            levenshteinSimilarity lpad phonetic phoneticDelta random regexGroups regexGroupsByName regreplace repeat
            replace rpad slug snakeCase sorensenDiceSimilarity split swapCase toUpperCase upperCamelCase urldecode
            urlencode
        apoc.util. md5 sha1 sha256 sha384 sha512 validate validatePredicate
        db. index.fulltext.listAvailableAnalyzers ping
        dbms. components
    """)
)


def reads_graph(name: str) -> bool:
    """False only where the result comes from the argument values alone, not the store or an element's properties."""
    return name not in _PURE
