// What the app and the command line say about a branch, and what they ask of the agent.
import type { GitState } from '../../schemas/git.ts'
import { t } from '../i18n/index.ts'
import { nextStep } from '../next-step.ts'

const failedChecks = ({ pullRequest }: GitState) => pullRequest?.checks.filter(({ state }) => state === 'failed') ?? []

const failures = (): Partial<Record<string, string>> => ({
  conflict: t('Files conflict'),
  hook_failed: t('A hook failed'),
  push_rejected: t('Push rejected'),
})

/** Where the branch stands, in a short line. */
export function describeBranch(state: GitState): string {
  const { base, pullRequest, operation, forge } = state
  const checks = pullRequest?.checks ?? []
  const failed = failures()[state.failure?.code ?? '']
  if (failed) return failed
  switch (nextStep(state)) {
    case 'commit':
      return state.uncommitted > 0
        ? t('{count, plural, one {# file} other {# files}} changed', { count: state.uncommitted })
        : t('A merge is ready to commit')
    case 'push':
      return state.unpushed > 0
        ? t('{count, plural, one {# commit} other {# commits}} to push', { count: state.unpushed })
        : t('Not pushed')
    case 'update':
      return pullRequest?.conflicts ? t('Conflicts with {base}', { base }) : t('The remote has other commits')
    case 'pull_request':
      return forge === 'gh_missing'
        ? t('Pushed. gh is not installed')
        : forge === 'gh_logged_out'
          ? t('Pushed. gh is not logged in')
          : t('Pushed')
    case 'merge':
      if (pullRequest?.state !== 'open')
        return t('{count, plural, one {# commit} other {# commits}} ahead of {base}', { count: state.ahead, base })
      return checks.length > 0 ? t('Checks passed') : t('No checks so far')
    case 'resolve':
      return operation && operation !== 'merge' ? t('A {operation} is unfinished', { operation }) : t('Files conflict')
    case 'fix_checks':
      return t('{count, plural, one {# check} other {# checks}} failed', { count: failedChecks(state).length })
    case 'wait':
      if (!pullRequest) return forge ? t('The forge did not answer') : t('Looking for a pull request')
      return t('{count, plural, one {# check} other {# checks}} running', {
        count: checks.filter((check) => check.state === 'pending').length,
      })
    case 'draft':
      return t('The pull request is a draft')
    case 'detached':
      return t('Not on a branch')
    case 'archive':
      return t('Merged into {base}', { base })
    case 'none':
      return state.leftOut
        ? t('{count, plural, one {# file} other {# files}} left out', { count: state.uncommitted })
        : t('Nothing to ship')
  }
}

const list = (paths: string[] = []) => paths.map((path) => `- ${path}`).join('\n')

/** Output is fenced, so that it reads as a quotation whatever it holds. */
function quote(output?: string) {
  if (!output) return undefined
  const fence = '`'.repeat(Math.max(2, ...(output.match(/`+/g) ?? []).map(({ length }) => length)) + 1)
  return `${fence}\n${output}\n${fence}`
}

// untranslated: it is for the agent
function partsOfRequest(state: GitState) {
  const { failure, operation } = state
  const { ref, files, output } = failure?.problem ?? {}
  if (failure?.code === 'conflict' && ref) {
    return [
      `Resolve the conflicts with ${state.base}`,
      `Merge \`${ref}\` into this branch, resolve these files, and commit the merge. Do not rebase or push.`,
      list(files),
    ]
  }
  if (failure?.code === 'hook_failed') {
    return [
      `Fix what the ${failure.action.replace('_', ' ')} hook found`,
      'Do not skip or change the hook, and do not commit or push. It printed:',
      quote(output),
    ]
  }
  switch (nextStep(state)) {
    case 'resolve': {
      const conflicted = state.files.filter(({ status }) => status === 'conflicted').map(({ path }) => path)
      return [
        'Resolve the conflicts',
        `Keep the intent of both sides${operation ? `, and finish the ${operation}` : ''}. Do not push.`,
        list(conflicted),
      ]
    }
    case 'fix_checks': {
      const failed = failedChecks(state)
      const details = failed.flatMap(({ name, url, log }) => [url ? `${name}: ${url}` : name, quote(log)])
      return [
        `Fix the failed ${failed.length > 1 ? 'checks' : `check: ${failed[0]?.name}`}`,
        'Do not commit or push.',
        ...details,
      ]
    }
    case 'detached':
      return ['Put this work on a branch', 'HEAD is detached. Make a branch here, and keep every commit and change.']
    default:
      return []
  }
}

/** The message that hands the branch's problem to the agent. Empty if there is none that it could put right. */
export const requestForAgent = (state: GitState) => partsOfRequest(state).filter(Boolean).join('\n\n')
