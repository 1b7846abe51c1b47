import type { SDKAPIRetryMessage, SDKRateLimitInfo } from '@anthropic-ai/claude-agent-sdk/core'
import { notice } from '../host.ts'

export { notice }

/** The reason with which a prompt from stopped work is refused. Claude Code repeats it in a message, which is no news. */
export const STOPPED_WORK = 'The user stopped this work in Holdfast.'

const LOG_IN =
  'On the machine that runs Holdfast, log in with `claude`, or start Holdfast with a valid ANTHROPIC_API_KEY.'
const TRY_AGAIN = 'Send a message to try again.'

const ADVICE: Record<string, string> = {
  authentication_failed: LOG_IN,
  rate_limit: 'Wait for the limit to reset, or choose another model. Then send a message to go on.',
  billing_error: "Check the account's credit. Then send a message to go on.",
  model_not_found: 'Choose another model.',
  overloaded: TRY_AGAIN,
  server_error: TRY_AGAIN,
  unknown: TRY_AGAIN,
}

const sentence = (text: string) => (/[.!?]$/.test(text) ? text : `${text}.`)
const utc = (seconds: number) => `${new Date(seconds * 1000).toISOString().slice(0, 16).replace('T', ' ')} UTC`

export function apiError(code: string, text: string) {
  // `/login` works only in Claude Code's own terminal.
  const cause = text.replace(/ · Please run \/login|Please run \/login · /, '')
  return notice('error', code, [sentence(cause), ADVICE[code]].filter(Boolean).join(' '))
}

export function retrying({ error, error_status, max_retries, usage_limit }: SDKAPIRetryMessage) {
  if (usage_limit) {
    return notice('warning', 'usage_limit', `A usage limit is reached. Waiting until ${utc(usage_limit.resets_at)}.`)
  }
  const cause = error_status
    ? `The model's API answered ${error_status} (${error.replaceAll('_', ' ')}).`
    : "The connection to the model's API failed."
  const advice = error === 'authentication_failed' ? ` ${LOG_IN}` : ''
  return notice('warning', 'retrying', `${cause} Retrying (at most ${max_retries}×); Stop gives up.${advice}`)
}

export function usageLimit({ status, resetsAt, isUsingOverage }: SDKRateLimitInfo) {
  const state = status === 'rejected' ? 'is reached' : 'is near'
  const extra = isUsingOverage ? ' Extra usage is being charged.' : ''
  const reset = resetsAt ? ` It resets at ${utc(resetsAt)}.` : ''
  return notice('warning', 'usage_limit', `A usage limit ${state}.${extra}${reset}`)
}

export const notResumed = (id: string, cause: string) =>
  notice(
    'warning',
    'resume_failed',
    `Claude Code could not resume its conversation ${id}, so it starts afresh and does not remember the messages above. ${cause}`,
  )

export const notBypassing = () =>
  notice(
    'warning',
    'not_configured',
    'Claude Code does not allow everything when it runs as root, or when its settings forbid that. It asks first.',
  )
