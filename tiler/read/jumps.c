// Turns `if (c) continue; rest` into `if (c) {} else rest`, and a `return` likewise.
#include "tiler/read/parser.h"

static bool may_jump(const nt_syntax *syntax) {
  bool may = syntax->kind == NT_JUMP;
  for (int i = 0; i < syntax->children.count && !may; i++)
    may = may_jump(syntax->children.at[i]);
  return may;
}

static bool always_jumps(const nt_syntax *syntax) {
  if (syntax->kind == NT_IF)
    return syntax->children.count == 2 && always_jumps(syntax->children.at[0]) && always_jumps(syntax->children.at[1]);
  bool always = syntax->kind == NT_JUMP;
  for (int i = 0; syntax->kind == NT_BLOCK && i < syntax->children.count && !always; i++)
    always = always_jumps(syntax->children.at[i]);
  return always;
}

static nt_syntax *set_flag(nt_job *job, nt_expr *flag, int value) {
  return nt_syntax_assignment(job, flag, nt_expr_integer(job, value, flag->position));
}

static void clear_before_jumps(nt_job *job, nt_syntax *syntax, nt_expr *flag) {
  for (int i = 0; i < syntax->children.count; i++) {
    nt_syntax *child = syntax->children.at[i];
    if (child->kind != NT_JUMP) {
      clear_before_jumps(job, child, flag);
      continue;
    }
    syntax->children.count = i;
    NT_PUSH(job, syntax->children, set_flag(job, flag, 0));
    NT_PUSH(job, syntax->children, child);
    return;
  }
}

// Ends the block at its statement `last`, an `if` that may jump. Returns the block in which the rest belongs.
static nt_syntax *make_room_after(nt_parser *p, nt_syntax *block, int last) {
  nt_job *job = p->job;
  nt_syntax *branch = block->children.at[last];
  block->children.count = last + 1;
  if (branch->children.count == 1 && always_jumps(branch->children.at[0]))
    NT_PUSH(job, branch->children, nt_syntax_create(job, NT_BLOCK, branch->position));
  for (int arm = 0; arm < branch->children.count; arm++)
    if (always_jumps(branch->children.at[arm]))
      return branch->children.at[1 - arm];
  // Several paths lead on, and copies of the rest could double without end.
  nt_expr *flag = nt_expr_of(job, nt_add_local(p, "goes_on", nt_type_named("int"), branch->position), branch->position);
  nt_syntax *rest = nt_syntax_create(job, NT_BLOCK, branch->position);
  clear_before_jumps(job, branch, flag);
  block->children.at[last] = set_flag(job, flag, 1);
  NT_PUSH(job, block->children, branch);
  NT_PUSH(job, block->children, nt_syntax_if(job, flag, rest));
  return rest;
}

void nt_remove_jumps(nt_parser *p, nt_syntax *block) {
  int first = 0;
  while (first < block->children.count && !may_jump(block->children.at[first]))
    first++;
  if (first == block->children.count || p->job->failed)
    return;
  if (block->children.at[first]->kind == NT_JUMP) {
    block->children.count = first;
    return;
  }
  const int left = block->children.count - first - 1;
  nt_syntax *const *rest = nt_duplicate(p->job, block->children.at + first + 1, left * sizeof(nt_syntax *));
  nt_syntax *room = left ? make_room_after(p, block, first) : NULL;
  for (int i = 0; i < left; i++)
    NT_PUSH(p->job, room->children, rest[i]);
  nt_enter(&p->at);
  for (int i = first; i < block->children.count; i++)
    NT_EACH (nt_syntax *const, arm, block->children.at[i]->children)
      nt_remove_jumps(p, *arm);
  nt_leave(&p->at);
}
