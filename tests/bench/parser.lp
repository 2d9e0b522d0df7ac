% The parses of a sentence for clingo, with the grammar of examples/parser.qbn and a Boolean for each rule and split.
% It needs facts word(Position, Word), and the constant n. The span (I, J) covers words I to J - 1.
binary(s0,s,np,vp). binary(np3,np,np,np). binary(np4,np,np,pp). binary(pp0,pp,p,np).
binary(vp0,vp,v,pp). binary(vp1,vp,v,np). binary(vp2,vp,vp,pp).
lexical(np0,np,time). lexical(np1,np,flies). lexical(np2,np,an_arrow).
lexical(v0,v,time). lexical(v1,v,flies). lexical(v2,v,like). lexical(p0,p,like).
root(s). root(vp).

% With -c chart=1 the grounder runs CYK first, and leaves out the branches that cannot be built.
#const chart = 0.
may(I,J,A) :- chart = 0, I = 1..n, J = I+2..n+1, binary(_,A,_,_).
may(I,I+1,A) :- chart = 0, I = 1..n, lexical(_,A,_).
may(I,J,A) :- chart = 1, binary(_,A,B,C), may(I,K,B), may(K,J,C).
may(I,I+1,A) :- chart = 1, word(I,W), lexical(_,A,W).

% A span is built in at most one way.
{ branch(I,K,J,R) : binary(R,_,B,C), may(I,K,B), may(K,J,C) } 1 :- I = 1..n, J = I+2..n+1.
{ leaf(I,R) : lexical(R,_,W) } 1 :- word(I,W).
built(I,J,A) :- branch(I,_,J,R), binary(R,A,_,_).
built(I,I+1,A) :- leaf(I,R), lexical(R,A,_).

% The sentence asks for a root, and a rule for its two children.
1 { top(A) : root(A) } 1.
asked(1,n+1,A) :- top(A).
asked(I,K,B) :- branch(I,K,_,R), binary(R,_,B,_).
asked(K,J,C) :- branch(_,K,J,R), binary(R,_,_,C).

:- asked(I,J,A), not built(I,J,A).
:- built(I,J,A), not asked(I,J,A).

#show branch/4.
#show leaf/2.
