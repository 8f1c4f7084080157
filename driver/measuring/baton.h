// Two runs that `compare --programs` starts together take their samples alternately, so that both see the same machine.
// Only the one that holds the baton works. That is a byte on a socket, which is their standard input. Where it is no
// socket, or the other run has ended, these return at once.
#pragma once

// If this is set, `run` is one side of a turn: it takes a fixed number of samples, leaves out the ceilings that were
// not chosen, and writes only the record. It is no option, since the builds that lack it would refuse one.
#define NM_TURN_VARIABLE "NESTMARK_TURN"

// Sends the baton through one end of the socket, for the run at the other.
void nm_baton_give(int socket);

// For the supervisor, before any work.
void nm_baton_take(void);

// For a worker: hands the baton over, and waits until it is back.
void nm_baton_pass(void);
