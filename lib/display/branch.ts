import type { BranchSummary } from '../../schemas/git.ts'
import { t } from '../i18n/index.ts'

const labels = (): Partial<Record<string, string>> => ({
  commit: t('Uncommitted'),
  push: t('Not pushed'),
  pull_request: t('Pushed'),
  update: t('Behind'),
  merge: t('Ready to merge'),
  resolve: t('Conflict'),
  fix_checks: t('Check failed'),
  wait: t('Checks running'),
  draft: t('Draft'),
  detached: t('No branch'),
  archive: t('Merged'),
})

/** A branch's state in a word or two, for a list. Nothing for a branch with no work. */
export function branchLabel({ step, pullRequest }: BranchSummary) {
  const label = step === 'wait' && !pullRequest ? t('Pushed') : labels()[step]
  if (!label) return undefined
  return { text: pullRequest ? `#${pullRequest} ${label}` : label, attention: ['resolve', 'fix_checks'].includes(step) }
}
