/*
 * Cypher 5 and Cypher 25.
 *
 * A rule whose name ends in a version exists only in that version. Where two alternatives fit, the first wins, as
 * on the server. There are few rules, because each call costs time: operators form one flat list, and the AST builder
 * applies precedence and refuses what the flat form lets through (`a = NOT b`).
 *
 * A few choices depend on what lies beyond a nested expression: syntax/lookahead.py makes those in one pass.
 *
 * After a change, run `tox -e grammar -- --write`.
 */
parser grammar CypherParser;

options { tokenVocab = CypherLexer; }

import Commands;

// A query before a command can only be a lone USE. The builder checks that.
statement : prefix* (command | query command?) ';'? EOF ;
prefix    : EXPLAIN | PROFILE | CYPHER (INTEGER_LITERAL | FLOAT_LITERAL)? (name '=' name)* ;

// ---- Queries

query         : (singleQuery | conditional25) (UNION (ALL | DISTINCT)? singleQuery | next25)* ;
next25        : NEXT (singleQuery | conditional25) ;
conditional25 : when+ (ELSE singleQuery)? ;
when          : WHEN expression THEN singleQuery ;
block25       : '{' query '}' ;

singleQuery
    : ( matchClause | returnClause | withClause | unwindClause | subqueryClause | procedureCall | pagingClause
      | createClause | mergeClause | setClause | removeClause | deleteClause | foreachClause | loadCsvClause
      | useClause | finishClause | showClause | terminateClause | for25 | let25 | filter25
      )+ block25?
    | block25
    ;

// ---- Reading

matchClause : OPTIONAL? MATCH matchMode? pattern (',' pattern)* hint* (WHERE expression search25? | search25 where?)? ;
matchMode   : REPEATABLE (ELEMENT BINDINGS? | ELEMENTS) | DIFFERENT (RELATIONSHIP BINDINGS? | RELATIONSHIPS) ;
where       : WHERE expression ;

hint
    : USING (TEXT | RANGE | POINT)? INDEX SEEK? variable ':' name '(' name (',' name)* ')'
    | USING SCAN variable ':' name
    | USING JOIN ON variable (',' variable)*
    ;

search25
    : SEARCH variable IN '(' (VECTOR | FULLTEXT) INDEX (name | parameter) FOR expression (WITH ANALYZER expression)?
      where? ((SKIP_ | OFFSET) expression)? LIMIT expression ')' (SCORE AS variable)?
    ;

unwindClause  : UNWIND expression AS variable ;
for25         : FOR variable IN expression ;
let25         : LET variable '=' expression (',' variable '=' expression)* ;
filter25      : FILTER WHERE? expression ;
loadCsvClause : LOAD CSV (WITH HEADERS)? FROM expression AS variable (FIELDTERMINATOR STRING_LITERAL)? ;
useClause     : USE GRAPH? graph ;
graph         : '(' graph ')' | call | name ('.' name)* ;
finishClause  : FINISH ;

// ---- Projections

returnClause : RETURN projection ;
withClause   : WITH projection (WHERE expression)? ;

projection
    : (DISTINCT | all25)? ('*' | item) (',' item)* groupBy25?
      (ORDER BY sortItem (',' sortItem)*)? ((SKIP_ | OFFSET) expression)? (LIMIT expression)?
    ;

pagingClause
    : ORDER BY sortItem (',' sortItem)* ((SKIP_ | OFFSET) expression)? (LIMIT expression)?
    | (SKIP_ | OFFSET) expression (LIMIT expression)?
    | LIMIT expression
    ;

all25     : allWord ;
allWord   : ALL ;
item      : expression (AS variable)? ;
sortItem  : expression (ASC | ASCENDING | DESC | DESCENDING)? ;
groupBy25 : GROUP BY ('(' ')' | ALL | expression (',' expression)*) ;

// ---- Calls

procedureCall  : OPTIONAL? CALL name ('.' name)* ('(' (expression (',' expression)*)? ')')? procedureYield? ;
procedureYield : YIELD ('*' | yieldItem (',' yieldItem)* where?) ;
yieldItem      : name (AS variable)? ;

subqueryClause : OPTIONAL? CALL ('(' ('*' | variable (',' variable)*)? ')')? '{' query '}' inTransactions? ;

inTransactions
    : IN (expression? CONCURRENT)? TRANSACTIONS
      ( OF expression (ROW | ROWS)
      | ON ERROR (CONTINUE | BREAK | FAIL)
      | ON ERROR RETRY (FOR? expression (SEC | SECOND | SECONDS))? (THEN (CONTINUE | BREAK | FAIL))?
      | REPORT STATUS AS variable
      | disjointBy25
      )*
    ;

disjointBy25 : DISJOINT BY (AUTO | NONE | '(' expression (',' expression)* ')') ;

// ---- Writing

createClause  : (CREATE | INSERT) pattern (',' pattern)* ;
mergeClause   : MERGE pattern (ON (CREATE | MATCH) setClause)* ;
setClause     : SET setItem (',' setItem)* ;
setItem       : labelUpdate | (variable | operand) ('=' | '+=') expression ;
removeClause  : REMOVE (labelUpdate | operand) (',' (labelUpdate | operand))* ;
labelUpdate   : variable (':' | IS) labelTerm (':' labelTerm)* ;
deleteClause  : (DETACH | NODETACH)? DELETE expression (',' expression)* ;
foreachClause : FOREACH '(' variable IN expression '|' singleQuery ')' ;

// ---- Patterns

pattern
    : (variable '=')? pathPrefix?
      (shortestPath | (nodePattern (relationshipPattern nodePattern)* | parenthesizedPath)+)
    ;

pathPrefix
    : pathMode25 (PATH | PATHS)?
    | (ANY | ALL) SHORTEST pathMode25? (PATH | PATHS)?
    | ANY pathCount? pathMode25? (PATH | PATHS)?
    | ALL pathMode25? (PATH | PATHS)?
    | SHORTEST pathCount? pathMode25? (PATH | PATHS)? (GROUP | GROUPS)
    | SHORTEST pathCount pathMode25? (PATH | PATHS)?
    ;

pathMode25        : WALK | TRAIL | ACYCLIC ;
pathCount         : INTEGER_LITERAL | countParameter25 ;
countParameter25  : parameter ;
shortestPath      : (SHORTESTPATH | ALLSHORTESTPATHS) '(' pattern ')' ;
parenthesizedPath : '(' pattern where? ')' quantifier? ;
nodePattern       : '(' variable? ((':' | IS) labels)? (mapLiteral | parameter)? (WHERE expression)? ')' ;

relationshipPattern
    : ('<' | LEFT_HEAD)? ('-' | DASH)
      ('[' variable? ((':' | IS) labels)? pathLength? (mapLiteral | parameter)? (WHERE expression)? ']')?
      ('-' | DASH) ('>' | RIGHT_HEAD)? quantifier?
    ;

pathLength : '*' INTEGER_LITERAL? ('..' INTEGER_LITERAL?)? ;
quantifier : '+' | '*' | '{' (INTEGER_LITERAL | INTEGER_LITERAL? ',' INTEGER_LITERAL?) '}' ;
chain      : nodePattern (relationshipPattern nodePattern)+ ;

labels    : labelTerm ((orBar ':'? | ':' | '&') labelTerm)* ;
orBar     : '|' ;
labelTerm : name | '%' | '!' labelTerm | '(' labels ')' | '$' (ALL | ANY)? '(' expression ')' ;

// ---- Expressions

expression
    : operand
      ( ( '=' | '<>' | '<' | '>' | '<=' | '>=' | '+' | '-' | '*' | '/' | '%' | '^' | '||' | '=~'
        | AND | OR | XOR | IN | CONTAINS
        ) operand
      | (STARTS | ENDS) WITH operand
      | test
      )*
    ;

test
    : IS NOT? NULL
    | (IS NOT? (TYPED | '::') | '::') valueType
    | IS NOT? (NFC | NFD | NFKC | NFKD)? NORMALIZED
    | labeled25 labels
    | (':' | IS) labels
    ;

labeled25 : IS (NOT LABELED? | LABELED) ;

operand
    : (NOT | '+' | '-') operand
    | ( STRING_LITERAL | INTEGER_LITERAL | FLOAT_LITERAL | parameter | mapLiteral | bracketed | parenthesized
      | constant | caseExpression | subqueryExpression | mapProjection | specialCall | shortestPath | call
      | interpolated25 | variable
      )
      ('.' name | '[' (expression ('..' expression?)? | '..' expression?) ']')*
    ;

constant  : TRUE | FALSE | NULL | NAN | INF | INFINITY ;
parameter : '$' (name | INTEGER_LITERAL) ;
variable  : name ;

parenthesized : chain | '(' expression ')' ;
bracketed     : listComprehension | patternComprehension | '[' (expression (',' expression)*)? ']' ;

listComprehension    : '[' variable IN expression where? ('|' expression)? ']' ;
patternComprehension : '[' (variable '=')? chain where? '|' expression ']' ;

mapLiteral     : '{' (mapEntry (',' mapEntry)*)? '}' ;
mapEntry       : name ':' expression ;
mapProjection  : variable '{' (projectedEntry (',' projectedEntry)*)? '}' ;
projectedEntry : '.' (name | '*') | mapEntry | variable ;

caseExpression : CASE (caseBranch+ | expression caseBranch+) (ELSE expression)? END ;
caseBranch     : WHEN caseCondition (',' caseCondition)* THEN expression ;

caseCondition
    : ('=' | '<>' | '<' | '>' | '<=' | '>=' | '=~' | (STARTS | ENDS) WITH | membership25) expression
    | test
    | expression
    ;

membership25 : IN | CONTAINS ;

subqueryExpression : (EXISTS | COUNT) '{' (query | bareMatch) '}' | COLLECT '{' query '}' ;
bareMatch          : matchMode? pattern (',' pattern)* where? ;

call : name ('.' name)* '(' (DISTINCT | allWord)? (expression (',' expression)*)? ')' ;

specialCall
    : COUNT '(' '*' ')'
    | (ALL | ANY | NONE | SINGLE) '(' variable IN expression where? ')'
    | REDUCE '(' reduction ')'
    | trimFrom
    | specialCall25
    ;

specialCall25
    : ALLREDUCE '(' reduction ',' expression ')'
    | VECTOR '(' expression ',' expression ',' coordinateType ')'
    | PROPERTY_EXISTS '(' variable ',' name ')'
    ;

trimFrom       : TRIM '(' (BOTH | LEADING | TRAILING)? (FROM | expression FROM) expression ')' ;
reduction      : variable '=' expression ',' variable IN expression '|' expression ;
interpolated25 : INTERPOLATION_START (INTERPOLATED_TEXT | '{' expression '}')* INTERPOLATION_END ;

// ---- Types

valueType : typePart (orBar typePart)* ;
typePart  : typeName notNull? ((LIST | ARRAY) notNull?)* ;
notNull   : NOT NULL | '!' ;

typeName
    : NOTHING | NULL | BOOL | BOOLEAN | STRING | VARCHAR | INT | SIGNED? INTEGER | FLOAT
    | DATE | DURATION | (LOCAL | ZONED) (TIME | DATETIME) | (TIME | TIMESTAMP) (WITH | WITHOUT) (TIMEZONE | TIME ZONE)
    | POINT | PATH | PATHS
    | ANY? (NODE | VERTEX | RELATIONSHIP | EDGE | MAP | PROPERTY VALUE)
    | (LIST | ARRAY | ANY VALUE?) '<' valueType '>'
    | ANY VALUE?
    | typeName25
    ;

typeName25
    : UUID | INT64 | INTEGER64 | FLOAT64
    | VECTOR '(' '-'? INTEGER_LITERAL ',' coordinateType ')'
    | VECTOR ('<' coordinateType '>')? ('(' '-'? INTEGER_LITERAL ')')?
    ;

coordinateType
    : ( SIGNED? INTEGER | INTEGER64 | INTEGER32 | INTEGER16 | INTEGER8 | INT | INT64 | INT32 | INT16 | INT8
      | FLOAT | FLOAT64 | FLOAT32
      ) notNull?
    ;

// ---- Names. No word is reserved, so a name is any token but these.

name
    : ~( STRING_LITERAL | INTEGER_LITERAL | FLOAT_LITERAL | INTERPOLATION_START | INTERPOLATED_TEXT | INTERPOLATION_END
       | '(' | ')' | '[' | ']' | '{' | '}' | ',' | '.' | '..' | ':' | '::' | ';' | '$' | '?'
       | '=' | '<>' | '!=' | '<' | '>' | '<=' | '>=' | '=~' | '+=' | '+' | '-' | '*' | '/' | '%' | '^'
       | '|' | '||' | '&' | '!' | DASH | LEFT_HEAD | RIGHT_HEAD | SPACE | COMMENT | UNCLOSED | STRAY
       )
    ;
