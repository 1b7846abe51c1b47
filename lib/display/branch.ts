import type { BranchSummary } from '../../schemas/git.ts'

const LABELS: Partial<Record<string, string>> = {
  commit: 'Uncommitted',
  push: 'Not pushed',
  pull_request: 'Pushed',
  update: 'Behind',
  merge: 'Ready to merge',
  resolve: 'Conflict',
  fix_checks: 'Check failed',
  wait: 'Checks running',
  draft: 'Draft',
  detached: 'No branch',
  archive: 'Merged',
}

/** A branch's state in a word or two, for a list. Nothing for a branch with no work. */
export function branchLabel({ step, pullRequest }: BranchSummary) {
  const label = step === 'wait' && !pullRequest ? 'Pushed' : LABELS[step]
  if (!label) return undefined
  return { text: pullRequest ? `#${pullRequest} ${label}` : label, attention: ['resolve', 'fix_checks'].includes(step) }
}
