/*
 * The tokens of Cypher 5 and Cypher 25, after Unicode escapes are decoded.
 *
 * At run time syntax/tokenizer.py does this job, many times faster. The lexer generated from this file defines the
 * token types, and is what the tests hold that tokenizer to. Set `version` on it before use.
 */
lexer grammar CypherLexer;

options { caseInsensitive = true; }

// IDENTIFIER is here to get the lowest number: the generated parser searches its token sets from the low end.
tokens { IDENTIFIER, INTERPOLATION_START, INTERPOLATED_TEXT, INTERPOLATION_END }

// ---- Punctuation. Braces push and pop a mode, so that `}` finds its way back into an interpolated string.

LBRACE : '{' -> pushMode(DEFAULT_MODE) ;
RBRACE : '}' {self._modeStack and self.popMode()} ;

LPAREN : '(' ;  RPAREN : ')' ;  LBRACKET : '[' ;  RBRACKET : ']' ;  COMMA : ',' ;  DOT : '.' ;  DOTS : '..' ;
COLON : ':' ;  COLONS : '::' ;  SEMICOLON : ';' ;  DOLLAR : '$' ;  QUESTION : '?' ;  EQ : '=' ;  NE : '<>' ;
BANG_EQ : '!=' ;  LT : '<' ;  GT : '>' ;  LE : '<=' ;  GE : '>=' ;  MATCHES : '=~' ;  PLUS_EQ : '+=' ;  PLUS : '+' ;
MINUS : '-' ;  STAR : '*' ;  SLASH : '/' ;  PERCENT : '%' ;  CARET : '^' ;  BAR : '|' ;  BARS : '||' ;
AMPERSAND : '&' ;  BANG : '!' ;

DASH       : [\u00AD\u2010-\u2015\uFE58\uFE63\uFF0D] ;
LEFT_HEAD  : [\u27E8\u3008\uFE64\uFF1C] ;
RIGHT_HEAD : [\u27E9\u3009\uFE65\uFF1E] ;

// ---- Keywords

ACCESS : 'access' ;  ACTIVE : 'active' ;  ACYCLIC : 'acyclic' ;  ADD : 'add' ;  ADMIN : 'admin' ;
ADMINISTRATOR : 'administrator' ;  ALIAS : 'alias' ;  ALIASES : 'aliases' ;  ALL : 'all' ;  ALLREDUCE : 'allreduce' ;
ALLSHORTESTPATHS : 'allshortestpaths' ;  ALTER : 'alter' ;  ANALYZER : 'analyzer' ;  AND : 'and' ;  ANY : 'any' ;
ARRAY : 'array' ;  AS : 'as' ;  ASC : 'asc' ;  ASCENDING : 'ascending' ;  ASSIGN : 'assign' ;  AT : 'at' ;
AUTH : 'auth' ;  AUTO : 'auto' ;  BINDINGS : 'bindings' ;  BOOL : 'bool' ;  BOOLEAN : 'boolean' ;
BOOSTED : 'boosted' ;  BOTH : 'both' ;  BREAK : 'break' ;  BUILT : 'built' ;  BY : 'by' ;  CALL : 'call' ;
CASCADE : 'cascade' ;  CASE : 'case' ;  CHANGE : 'change' ;  CIDR : 'cidr' ;  COLLECT : 'collect' ;
COMMAND : 'command' ;  COMMANDS : 'commands' ;  COMPOSITE : 'composite' ;  CONCURRENT : 'concurrent' ;
CONDITION : 'condition' ;  CONSTRAINT : 'constraint' ;  CONSTRAINTS : 'constraints' ;  CONTAINS : 'contains' ;
CONTINUE : 'continue' ;  COPY : 'copy' ;  COUNT : 'count' ;  CREATE : 'create' ;  CREDENTIAL : 'credential' ;
CREDENTIALS : 'credentials' ;  CSV : 'csv' ;  CURRENT : 'current' ;  CYPHER : 'cypher' ;  DATA : 'data' ;
DATABASE : 'database' ;  DATABASES : 'databases' ;  DATE : 'date' ;  DATETIME : 'datetime' ;  DBMS : 'dbms' ;
DEALLOCATE : 'deallocate' ;  DEFAULT : 'default' ;  DEFINED : 'defined' ;  DELETE : 'delete' ;  DENY : 'deny' ;
DESC : 'desc' ;  DESCENDING : 'descending' ;  DESTROY : 'destroy' ;  DETACH : 'detach' ;  DIFFERENT : 'different' ;
DISJOINT : 'disjoint' ;  DISTINCT : 'distinct' ;  DRIVER : 'driver' ;  DROP : 'drop' ;  DRYRUN : 'dryrun' ;
DUMP : 'dump' ;  DURATION : 'duration' ;  EACH : 'each' ;  EDGE : 'edge' ;  ELEMENT : 'element' ;
ELEMENTS : 'elements' ;  ELSE : 'else' ;  ENABLE : 'enable' ;  ENABLED : 'enabled' ;  ENCRYPTED : 'encrypted' ;
END : 'end' ;  ENDS : 'ends' ;  ERROR : 'error' ;  EXECUTABLE : 'executable' ;  EXECUTE : 'execute' ;
EXIST : 'exist' ;  EXISTENCE : 'existence' ;  EXISTS : 'exists' ;  EXPLAIN : 'explain' ;  FAIL : 'fail' ;
FALSE : 'false' ;  FIELDTERMINATOR : 'fieldterminator' ;  FILTER : 'filter' ;  FINISH : 'finish' ;  FLOAT : 'float' ;
FLOAT32 : 'float32' ;  FLOAT64 : 'float64' ;  FOR : 'for' ;  FOREACH : 'foreach' ;  FORWARDING : 'forwarding' ;
FROM : 'from' ;  FULLTEXT : 'fulltext' ;  FUNCTION : 'function' ;  FUNCTIONS : 'functions' ;  GRANT : 'grant' ;
GRAPH : 'graph' ;  GRAPHS : 'graphs' ;  GROUP : 'group' ;  GROUPS : 'groups' ;  HEADERS : 'headers' ;  HOME : 'home' ;
ID : 'id' ;  IF : 'if' ;  IMMUTABLE : 'immutable' ;  IMPERSONATE : 'impersonate' ;  IMPLIES : 'implies' ;  IN : 'in' ;
INDEX : 'index' ;  INDEXES : 'indexes' ;  INF : 'inf' ;  INFINITY : 'infinity' ;  INSERT : 'insert' ;  INT : 'int' ;
INT16 : 'int16' ;  INT32 : 'int32' ;  INT64 : 'int64' ;  INT8 : 'int8' ;  INTEGER : 'integer' ;
INTEGER16 : 'integer16' ;  INTEGER32 : 'integer32' ;  INTEGER64 : 'integer64' ;  INTEGER8 : 'integer8' ;  IS : 'is' ;
JOIN : 'join' ;  KEY : 'key' ;  LABEL : 'label' ;  LABELED : 'labeled' ;  LABELS : 'labels' ;  LANGUAGE : 'language' ;
LEADING : 'leading' ;  LET : 'let' ;  LIMIT : 'limit' ;  LIST : 'list' ;  LOAD : 'load' ;  LOCAL : 'local' ;
LOOKUP : 'lookup' ;  MANAGEMENT : 'management' ;  MAP : 'map' ;  MATCH : 'match' ;  MERGE : 'merge' ;
METADATA : 'metadata' ;  NAME : 'name' ;  NAMES : 'names' ;  NAN : 'nan' ;  NEW : 'new' ;  NEXT : 'next' ;
NFC : 'nfc' ;  NFD : 'nfd' ;  NFKC : 'nfkc' ;  NFKD : 'nfkd' ;  NODE : 'node' ;  NODES : 'nodes' ;
NODETACH : 'nodetach' ;  NONE : 'none' ;  NORMALIZED : 'normalized' ;  NOT : 'not' ;  NOTHING : 'nothing' ;
NOWAIT : 'nowait' ;  NULL : 'null' ;  OF : 'of' ;  OFFSET : 'offset' ;  OIDC : 'oidc' ;  ON : 'on' ;  ONLY : 'only' ;
OPTION : 'option' ;  OPTIONAL : 'optional' ;  OPTIONS : 'options' ;  OR : 'or' ;  ORDER : 'order' ;
PASSWORD : 'password' ;  PASSWORDS : 'passwords' ;  PATH : 'path' ;  PATHS : 'paths' ;  PLAINTEXT : 'plaintext' ;
POINT : 'point' ;  POPULATED : 'populated' ;  PRIMARIES : 'primaries' ;  PRIMARY : 'primary' ;
PRIVILEGE : 'privilege' ;  PRIVILEGES : 'privileges' ;  PROCEDURE : 'procedure' ;  PROCEDURES : 'procedures' ;
PROFILE : 'profile' ;  PROPERTIES : 'properties' ;  PROPERTY : 'property' ;  PROPERTY_EXISTS : 'property_exists' ;
PROVIDER : 'provider' ;  PROVIDERS : 'providers' ;  RANGE : 'range' ;  READ : 'read' ;  REALLOCATE : 'reallocate' ;
REDUCE : 'reduce' ;  REL : 'rel' ;  RELATIONSHIP : 'relationship' ;  RELATIONSHIPS : 'relationships' ;
REMOVE : 'remove' ;  RENAME : 'rename' ;  REPEATABLE : 'repeatable' ;  REPLACE : 'replace' ;  REPLICA : 'replica' ;
REPLICAS : 'replicas' ;  REPORT : 'report' ;  REQUIRE : 'require' ;  REQUIRED : 'required' ;  RESTRICT : 'restrict' ;
RETRY : 'retry' ;  RETURN : 'return' ;  REVOKE : 'revoke' ;  ROLE : 'role' ;  ROLES : 'roles' ;  ROW : 'row' ;
ROWS : 'rows' ;  RULE : 'rule' ;  RULES : 'rules' ;  SCAN : 'scan' ;  SCORE : 'score' ;  SEARCH : 'search' ;
SEC : 'sec' ;  SECOND : 'second' ;  SECONDARIES : 'secondaries' ;  SECONDARY : 'secondary' ;  SECONDS : 'seconds' ;
SECRET : 'secret' ;  SECRETS : 'secrets' ;  SEEK : 'seek' ;  SERVER : 'server' ;  SERVERS : 'servers' ;  SET : 'set' ;
SETTING : 'setting' ;  SETTINGS : 'settings' ;  SHARD : 'shard' ;  SHARDS : 'shards' ;  SHORTEST : 'shortest' ;
SHORTESTPATH : 'shortestpath' ;  SHOW : 'show' ;  SIGNED : 'signed' ;  SINGLE : 'single' ;  SKIP_ : 'skip' ;
START : 'start' ;  STARTS : 'starts' ;  STATUS : 'status' ;  STOP : 'stop' ;  STRING : 'string' ;
SUPPORTED : 'supported' ;  SUSPENDED : 'suspended' ;  TAG : 'tag' ;  TAGS : 'tags' ;  TARGET : 'target' ;
TERMINATE : 'terminate' ;  TEXT : 'text' ;  THEN : 'then' ;  TIME : 'time' ;  TIMESTAMP : 'timestamp' ;
TIMEZONE : 'timezone' ;  TO : 'to' ;  TOPOLOGY : 'topology' ;  TRAIL : 'trail' ;  TRAILING : 'trailing' ;
TRANSACTION : 'transaction' ;  TRANSACTIONS : 'transactions' ;  TRAVERSE : 'traverse' ;  TRIM : 'trim' ;
TRUE : 'true' ;  TYPE : 'type' ;  TYPED : 'typed' ;  TYPES : 'types' ;  UNION : 'union' ;  UNIQUE : 'unique' ;
UNIQUENESS : 'uniqueness' ;  UNWIND : 'unwind' ;  URL : 'url' ;  USE : 'use' ;  USER : 'user' ;  USERS : 'users' ;
USING : 'using' ;  UUID : 'uuid' ;  VALUE : 'value' ;  VARCHAR : 'varchar' ;  VECTOR : 'vector' ;  VERTEX : 'vertex' ;
WAIT : 'wait' ;  WALK : 'walk' ;  WHEN : 'when' ;  WHERE : 'where' ;  WITH : 'with' ;  WITHOUT : 'without' ;
WRITE : 'write' ;  XOR : 'xor' ;  YIELD : 'yield' ;  ZONE : 'zone' ;  ZONED : 'zoned' ;

// ---- Space and comments

SPACE   : (BLANK | {self.version == 25}? '\u0085')+ -> skip ;
COMMENT : ('//' ~[\r\n]* | '/*' .*? '*/') -> skip ;

// ---- Literals and names. A number takes the letters that follow it; the AST builder judges the whole.

FLOAT_LITERAL   : (DIGITS? '.' DIGITS EXPONENT? | DIGITS EXPONENT) (LETTER NAME_PART*)? ;
INTEGER_LITERAL : [0-9] NAME_PART* ;
STRING_LITERAL  : '\'' (~['\\] | '\\' .)* '\'' | '"' (~["\\] | '\\' .)* '"' ;
QUOTED_NAME     : ('`' ~'`'* '`')+ ;
IDENTIFIER      : LETTER NAME_PART* ;

SINGLE_START : 's\'' {self.version == 25}? -> type(INTERPOLATION_START), pushMode(IN_SINGLE_QUOTES) ;
DOUBLE_START : 's"' {self.version == 25}? -> type(INTERPOLATION_START), pushMode(IN_DOUBLE_QUOTES) ;

// No statement contains either of these.
UNCLOSED : ['"`] | '/*' ;
STRAY    : . ;

fragment DIGITS    : [0-9] ('_'? [0-9])* ;
fragment EXPONENT  : 'e' [+\-]? ('_'? [0-9])+ NAME_PART* ;
fragment BLANK     : [\t-\r\u001C- \u00A0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000] ;
fragment NAME_PART : LETTER | [0-9] | {self.version == 5}? [$\u0000-\u0008\u000E-\u001B\u007F-\u009F\u00AD] ;

// Every character beyond ASCII that has no other job. The tokenizer then refuses a name that is not made of letters.
fragment LETTER options { caseInsensitive = false; }
    : [a-zA-Z_]
    | ~[\u0000-\u00A0\u00AD\u1680\u2000-\u200A\u2010-\u2015\u2028\u2029\u202F\u205F\u27E8\u27E9\u3000\u3008\u3009\uFE58\uFE63-\uFE65\uFF0D\uFF1C\uFF1E]
    ;

mode IN_SINGLE_QUOTES;

SINGLE_TEXT  : (~['\\{}] | '\\' .)+ -> type(INTERPOLATED_TEXT) ;
SINGLE_BRACE : [{] -> type(LBRACE), pushMode(DEFAULT_MODE) ;
SINGLE_END   : ['] -> type(INTERPOLATION_END), popMode ;
SINGLE_STRAY : . -> type(STRAY) ;

mode IN_DOUBLE_QUOTES;

DOUBLE_TEXT  : (~["\\{}] | '\\' .)+ -> type(INTERPOLATED_TEXT) ;
DOUBLE_BRACE : [{] -> type(LBRACE), pushMode(DEFAULT_MODE) ;
DOUBLE_END   : ["] -> type(INTERPOLATION_END), popMode ;
DOUBLE_STRAY : . -> type(STRAY) ;
