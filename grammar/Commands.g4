// Schema, administration and listing commands. CypherParser imports this.
parser grammar Commands;

command : schemaCommand | adminCommand | adminListing returnClause? ;

// ---- Listings that stand among clauses

showClause
    : SHOW
      ( (ALL | FULLTEXT | LOOKUP | POINT | RANGE | TEXT | VECTOR)? (INDEX | INDEXES)
      | (ALL | entity? constraintKind)? (CONSTRAINT | CONSTRAINTS)
      | ((PROCEDURE | PROCEDURES) | (ALL | BUILT IN | USER DEFINED)? (FUNCTION | FUNCTIONS))
        (EXECUTABLE (BY (CURRENT USER | word))?)?
      | (TRANSACTION | TRANSACTIONS | SETTING | SETTINGS) (expression (',' STRING_LITERAL)*)??
      | (DEFAULT | HOME) DATABASE
      | (DATABASE | DATABASES) databaseName?
      | showGraphType25
      ) listingFilter?
    ;

terminateClause : TERMINATE (TRANSACTION | TRANSACTIONS) expression (',' STRING_LITERAL)* listingFilter? ;
showGraphType25 : CURRENT GRAPH TYPE (AS GRAPH)? ;
constraintKind  : KEY | PROPERTY TYPE | PROPERTY? (UNIQUE | UNIQUENESS | EXIST | EXISTENCE) ;
entity          : NODE | REL | RELATIONSHIP ;
listingFilter   : listingYield | where ;

listingYield
    : YIELD ('*' | yieldItem (',' yieldItem)*) (ORDER BY sortItem (',' sortItem)*)?
      ((SKIP_ | OFFSET) count)? (LIMIT count)? where?
    ;

count : '-'? INTEGER_LITERAL ;

// ---- Indexes, constraints and the graph type

schemaCommand
    : CREATE (OR REPLACE)? (newIndex | newConstraint) commandOptions?
    | DROP (INDEX | CONSTRAINT) nameOrParameter ifExists?
    | alterGraphType25
    ;

newIndex
    : (RANGE | TEXT | POINT)? INDEX nameOrParameter? ifNotExists? FOR subject ON propertyList
    | VECTOR INDEX nameOrParameter? ifNotExists? FOR wideSubject ON propertyList filterProperties25?
    | FULLTEXT INDEX nameOrParameter? ifNotExists? FOR wideSubject ON EACH '[' properties ']'
    | LOOKUP INDEX nameOrParameter? ifNotExists? FOR '(' (word ')' | ')' hopStart word hopEnd) ON EACH? word '(' word ')'
    ;

newConstraint      : CONSTRAINT nameOrParameter? ifNotExists? FOR subject requirement ;
requirement        : REQUIRE propertyList (IS entity? (UNIQUE | KEY) | IS NOT NULL | ('::' | IS ('::' | TYPED)) valueType) ;
subject            : '(' (word ':' word ')' | ')' hopStart word ':' word hopEnd) ;
wideSubject        : '(' (word alternatives ')' | ')' hopStart word alternatives hopEnd) ;
alternatives       : ':' word ('|' word)* ;
hopStart           : ('<' | LEFT_HEAD)? ('-' | DASH) '[' ;
hopEnd             : ']' ('-' | DASH) ('>' | RIGHT_HEAD)? '(' ')' ;
propertyList       : word '.' word | '(' properties ')' ;
properties         : word '.' word (',' word '.' word)* ;
filterProperties25 : WITH '[' properties ']' ;

alterGraphType25 : ALTER CURRENT GRAPH TYPE (SET | ADD | ALTER | DROP) '{' (typeElement (',' typeElement)*)? '}' ;

typeElement
    : elementType (requirement commandOptions?)*
    | CONSTRAINT word? FOR (nodeReference | relationshipReference) requirement commandOptions?
    | CONSTRAINT word
    ;

// A node type, or a reference to one and then an arc. They are one rule because they differ late in the brackets.
elementType   : '(' word? (':' word (implies implied | ')' arc) | ')' arc) ;
implied       : (':' word ('&' word)* propertyTypes? | propertyTypes) ')' | ')' arc? ;
nodeReference : '(' word? (':' word implies?)? ')' ;

arc : ('-' | DASH) '[' word? ':' word implies propertyTypes? ']' ('-' | DASH) ('>' | RIGHT_HEAD) nodeReference ;

relationshipReference
    : '(' ')' ('-' | DASH) '[' (word? ':' word implies? | word) ']' ('-' | DASH) ('>' | RIGHT_HEAD) '(' ')'
    ;

implies       : '=' ('>' | RIGHT_HEAD) | IMPLIES ;
propertyTypes : '{' (propertyType (',' propertyType)*)? '}' ;
propertyType  : word ('::' | TYPED)? valueType (IS entity? (KEY | UNIQUE))? ;

// ---- Administration

adminCommand
    : CREATE (OR REPLACE)? (newUser | newRole | newDatabase | newAlias | newAuthRule25)
    | ALTER (userChange | databaseChange | aliasChange | SERVER text SET commandOptions | change25)
    | RENAME ((USER | ROLE | authRule25) nameOrParameter ifExists? TO nameOrParameter | SERVER text TO text)
    | DROP (USER | ROLE | authRule25) nameOrParameter ifExists?
    | DROP COMPOSITE? DATABASE databaseName ifExists? (RESTRICT | CASCADE (ALIAS | ALIASES))? ((DUMP | DESTROY) DATA)? wait?
    | DROP ALIAS databaseName ifExists? FOR DATABASE
    | DROP SERVER text
    | (START | STOP) DATABASE databaseName wait?
    | ENABLE SERVER text commandOptions?
    | DRYRUN? (DEALLOCATE (DATABASE | DATABASES) FROM (SERVER | SERVERS) text (',' text)* | REALLOCATE (DATABASE | DATABASES))
    | (GRANT | DENY) IMMUTABLE? privilege TO names
    | REVOKE (GRANT | DENY)? IMMUTABLE? privilege FROM names
    | (GRANT (ROLE | ROLES) names TO | REVOKE (ROLE | ROLES) names FROM) grantee25? names
    ;

adminListing
    : SHOW
      ( (USER | USERS) (WITH AUTH)? asCommands25?
      | CURRENT USER
      | (ALL | POPULATED)? (ROLE | ROLES) (WITH (USER | USERS | authRule25))? asCommands25?
      | (ALL | (ROLE | ROLES) names | (USER | USERS) names?)? (PRIVILEGE | PRIVILEGES) (AS REVOKE? (COMMAND | COMMANDS))?
      | SUPPORTED (PRIVILEGE | PRIVILEGES)
      | (ALIAS | ALIASES) databaseName? FOR (DATABASE | DATABASES)
      | (SERVER | SERVERS)
      | authRule25 asCommands25?
      ) listingFilter?
    ;

asCommands25 : AS (COMMAND | COMMANDS) ;
grantee25    : USER | USERS | authRule25 ;

// ---- Users and roles

newRole : IMMUTABLE? ROLE nameOrParameter ifNotExists? (AS COPY OF nameOrParameter)? ;
newUser : USER nameOrParameter ifNotExists? userSetting+ ;

userChange
    : CURRENT USER SET PASSWORD FROM text TO text
    | USER nameOrParameter ifExists? userRemoval* (ADD tags25)* userSetting*
    ;

userSetting
    : SET (password changeRequired? | PASSWORD changeRequired | STATUS (ACTIVE | SUSPENDED) | HOME DATABASE databaseName)
    | SET AUTH PROVIDER? STRING_LITERAL '{' (SET (ID text | password | PASSWORD changeRequired))+ '}'
    | SET tags25
    ;

userRemoval
    : REMOVE (HOME DATABASE | ALL AUTH (PROVIDER | PROVIDERS)? | AUTH (PROVIDER | PROVIDERS)? texts | allTags25 | tags25)
    ;

password       : (PLAINTEXT | ENCRYPTED)? PASSWORD text ;
changeRequired : CHANGE NOT? REQUIRED ;
tags25         : (TAG | TAGS) texts ;
allTags25      : ALL (TAG | TAGS) ;
authRule25     : AUTH (RULE | RULES) ;
newAuthRule25  : AUTH RULE nameOrParameter ifNotExists? ruleSetting+ ;
ruleSetting    : SET (CONDITION expression | ENABLED (TRUE | FALSE)) ;

change25
    : USERS names ifExists? (REMOVE (allTags25 | tags25))* (ADD tags25)* (SET tags25)*
    | AUTH RULE nameOrParameter ifExists? ruleSetting+
    ;

// ---- Databases and aliases

newDatabase
    : (COMPOSITE | replica25)? DATABASE databaseName ifNotExists?
      (set25? language)? (set25? topology | shards25)? commandOptions? wait?
    ;

databaseChange
    : DATABASE databaseName ifExists?
      ((SET (ACCESS READ (ONLY | WRITE) | topology | OPTION word expression | language | shardChange25))+ | (REMOVE OPTION word)+)
      wait?
    ;

shards25
    : (SET? GRAPH SHARD '{' (SET? topology)? '}')?
      SET? PROPERTY (SHARD | SHARDS) '{' COUNT INTEGER_LITERAL (SET? replicas)? '}'
    ;

shardChange25 : replicas | GRAPH SHARD '{' SET topology '}' | PROPERTY (SHARD | SHARDS) '{' SET replicas '}' ;
topology      : TOPOLOGY ((INTEGER_LITERAL | parameter) (PRIMARY | PRIMARIES | SECONDARY | SECONDARIES))+ ;
replicas      : TOPOLOGY (INTEGER_LITERAL | parameter) (REPLICA | REPLICAS) ;
replica25     : REPLICA ;
set25         : SET ;
language      : DEFAULT LANGUAGE CYPHER INTEGER_LITERAL ;
wait          : WAIT (INTEGER_LITERAL (SEC | SECOND | SECONDS)?)? | NOWAIT ;

newAlias
    : ALIAS databaseName ifNotExists? FOR DATABASE databaseName
      (AT text (USER nameOrParameter PASSWORD text | forwarding25) (DRIVER settings)? language?)? (PROPERTIES settings)?
    ;

aliasChange
    : ALIAS databaseName ifExists? SET DATABASE
      (TARGET databaseName (AT text)? | USER nameOrParameter | PASSWORD text | (DRIVER | PROPERTIES) settings | language)+
    ;

forwarding25 : OIDC CREDENTIAL FORWARDING ;

// ---- Privileges

privilege
    : ALL ((DATABASE | GRAPH | DBMS)? PRIVILEGES)? ON (databases | graphs | DBMS)
    | databaseAction ON databases
    | dbmsAction ON DBMS
    | (WRITE | (SET | REMOVE) LABEL ('*' | words)) ON graphs
    | (TRAVERSE | CREATE | DELETE | (READ | MATCH | MERGE | SET PROPERTY) '{' ('*' | words) '}') ON graphs elements? allProperties5?
    | LOAD ON ((URL | CIDR) text | ALL DATA)
    ;

databaseAction
    : ACCESS | START | STOP
    | (CREATE | DROP | SHOW) (INDEX | INDEXES | CONSTRAINT | CONSTRAINTS)
    | (INDEX | INDEXES | CONSTRAINT | CONSTRAINTS | NAME) MANAGEMENT?
    | CREATE NEW (NODE? (LABEL | LABELS) | RELATIONSHIP? (TYPE | TYPES) | PROPERTY? (NAME | NAMES))
    | (TRANSACTION MANAGEMENT? | (SHOW | TERMINATE) (TRANSACTION | TRANSACTIONS)) users?
    | databaseAction25
    ;

dbmsAction
    : (CREATE | DROP) (ALIAS | COMPOSITE? DATABASE | ROLE | USER)
    | ALTER (ALIAS | COMPOSITE? DATABASE | USER)
    | RENAME (ROLE | USER)
    | (ASSIGN | REMOVE) (PRIVILEGE | ROLE)
    | SHOW (ALIAS | PRIVILEGE | ROLE | SERVER | SERVERS | USER | (SETTING | SETTINGS) globs)
    | SET (PASSWORD | PASSWORDS | AUTH | USER (STATUS | HOME DATABASE) | DATABASE (ACCESS | DEFAULT LANGUAGE))
    | (ALIAS | COMPOSITE? DATABASE | PRIVILEGE | ROLE | SERVER | USER) MANAGEMENT
    | EXECUTE ((ADMIN | ADMINISTRATOR) PROCEDURES | BOOSTED? (PROCEDURE | PROCEDURES | (USER DEFINED?)? (FUNCTION | FUNCTIONS)) globs)
    | IMPERSONATE users?
    | dbmsAction25
    ;

databaseAction25 : ALTER COMPOSITE? DATABASE | SET DATABASE (ACCESS | DEFAULT LANGUAGE) ;

dbmsAction25
    : (CREATE | DROP | ALTER | RENAME | SHOW) AUTH RULE
    | SHOW (USER (CREDENTIALS | METADATA) | SECRETS)
    | SET USER METADATA
    | (AUTH RULE | USER METADATA | SECRETS) MANAGEMENT
    | WRITE SECRETS
    | READ (SECRET | SECRETS) ('*' | text)
    ;

elements
    : (NODE | NODES | RELATIONSHIP | RELATIONSHIPS | ELEMENT | ELEMENTS) ('*' | words)
    | FOR '(' word? alternatives? ((WHERE expression | mapLiteral) ')' | ')' WHERE expression)
    | FOR '(' ')' hopStart word? alternatives? ((WHERE expression | mapLiteral) hopEnd | hopEnd WHERE expression)
    ;

allProperties5 : '(' '*' ')' ;
databases      : HOME DATABASE | (DATABASE | DATABASES) ('*' | databaseName (',' databaseName)*) ;
graphs         : HOME GRAPH | (GRAPH | GRAPHS) ('*' | databaseName (',' databaseName)*) ;
users          : '(' ('*' | names) ')' ;
globs          : glob (',' glob)* ;
glob           : ('.' | '*' | '?' | name) ('.' | '*' | '?' | name)*? ;

// ---- Parts that many commands share

ifExists        : IF EXISTS ;
ifNotExists     : IF NOT EXISTS ;
commandOptions  : OPTIONS settings ;
settings        : mapLiteral | parameter ;
text            : STRING_LITERAL | parameter ;
texts           : text | '[' (STRING_LITERAL (',' STRING_LITERAL)*)? ']' ;
databaseName    : word ('.' word)* | parameter ;
names           : nameOrParameter (',' nameOrParameter)* ;
nameOrParameter : word | parameter ;
words           : word (',' word)* ;
word            : name ;
