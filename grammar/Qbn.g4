// The language of .qbn and .dbn files. docs/language.md explains it.
//
// Tokens come from compiler/front/syntax/lexer.cpp, which is far quicker than a generated lexer. layout.cpp stands
// between it and the parser: it drops the newlines that do not count, and tells the braces of a body from those of a set.
grammar Qbn;

// NUMBERS is a whole list such as [0.2, 0.8], which as one token is parsed several times faster.
tokens { IDENTIFIER, STRING, NUMBER, NUMBERS, END, STRAY, OPEN_BODY, CLOSE_BODY, FITTED }

file : line* EOF ;
definition : expression END* EOF ;

block : OPEN_BODY line* CLOSE_BODY ;
line : statement? END ;

statement
  : keyword=('type' | 'param' | 'let') name '=' expression                 # binding
  | 'node' target ':' expression relation=('~' | '=') expression ('initially' expression)?  # node
  | keyword=('observe' | 'query' | 'import' | 'agent' | 'weigh' | 'assert') expression  # directive
  | FITTED expression                                                      # fitted
  | keyword=('function' | 'kind') name parameters ('=' | '~') expression   # routine
  | 'network' name parameters block                                        # network
  | 'use' (target '=')? expression                                         # use
  | 'for' name 'in' expression block                                       # repetition
  | 'if' expression block ('else' (block | statement))?                    # choice
  ;

target : name subscript? ;
parameters : '(' (name (',' name)* ','?)? ')' ;

rows : OPEN_BODY rowLine* CLOSE_BODY ;
rowLine : row? END ;

row
  : 'for' name 'in' expression rows              # rowRepetition
  | 'if' expression rows ('else' (rows | row))?  # rowChoice
  | expression (',' expression)* '->' expression # rowPatterns
  ;

// Operators are read as a flat run and grouped by the table in compiler/front/syntax/ast.h, which keeps
// the parse tree shallow on a sum of ten thousand terms.
expression
  : 'if' expression 'then' expression 'else' expression
  | operand (infix operand)*
  ;

infix : '@' | '..' | '||' | '&&' | '==' | '!=' | 'in' | '<' | '<=' | '>' | '>=' | '+' | '-' | '*' | '/' | '%' ;

operand : prefixes+=('!' | '-' | '+' | 'prev')* primary suffix* ;
suffix : subscript | '.' name ;
subscript : '[' expressions ']' | NUMBERS ;

primary
  : NUMBER                                                     # number
  | NUMBERS                                                    # numbers
  | '?'                                                        # unknown
  | 'table' '(' expressions? ')' rows                          # table
  | IDENTIFIER '(' expressions? ('unless' expressions)? ')'    # call
  | name                                                       # reference
  | '(' expression ')'                                         # group
  | '[' (expression (clause+ | (',' expression)* ','?))? ']'   # list
  | '{' (entry (clause+ | (',' entry)* ','?))? '}'             # braces
  ;

expressions : expression (',' expression)* ','? ;
entry : expression (':' expression)? ;
clause : 'for' name 'in' expression | 'if' expression ;

// Most keywords are free for use as names.
name
  : IDENTIFIER | STRING | 'type' | 'param' | 'let' | 'node' | 'observe' | 'query' | 'import' | 'function'
  | 'kind' | 'network' | 'use' | 'agent' | 'weigh' | 'assert' | 'table' | 'in' | 'then' | 'unless'
  ;
