import { Terminal } from 'lucide-preact'
import { t } from '../../../lib/i18n/index.ts'
import { errorText } from '../language/errors.ts'
import { Code } from '../text/code.tsx'
import { rich } from '../ui/rich.tsx'
import { Empty } from '../ui/states.tsx'
import type { ShellProblem } from './shell-link.ts'

const titles = (): Record<string, string> => ({
  terminal_off: t('Terminal mode is off'),
  tmux_missing: t('The terminal needs tmux'),
  folder_not_found: t('There is no folder for a shell'),
  needs_own_address: t('The terminal needs the machine’s own address'),
  session_not_found: t('This session is gone'),
})

/** Whether the problem stays however often the socket reconnects. */
export const isLasting = ({ code }: ShellProblem) => Object.hasOwn(titles(), code)

function Advice({ code, message }: ShellProblem) {
  if (code === 'terminal_off') {
    return (
      <>
        <p>
          {t('It gives every paired device a shell in the session’s folder. What is typed there is in no transcript.')}
        </p>
        <Code title={t('To turn it on, restart the server with')} code="holdfast serve --terminal" wrap />
        <p>{rich('To keep it on, put <code>"terminal": true</code> in settings.json, in the server’s data folder.')}</p>
      </>
    )
  }
  return (
    <>
      <p>{errorText({ code, message })}</p>
      {code === 'tmux_missing' && (
        <>
          <Code title="macOS" code="brew install tmux" wrap />
          <Code title={t('Debian or Ubuntu')} code="sudo apt install tmux" wrap />
          <p>{t('On Windows, run Holdfast in WSL.')}</p>
        </>
      )}
    </>
  )
}

export const Unavailable = ({ shellProblem, retry }: { shellProblem: ShellProblem; retry: () => void }) => (
  <div class="terminal-advice scroll">
    <Empty
      icon={Terminal}
      title={isLasting(shellProblem) ? titles()[shellProblem.code]! : t('The terminal did not open')}
    >
      <Advice code={shellProblem.code} message={shellProblem.message} />
      {shellProblem.code !== 'session_not_found' && (
        <button class="button" onClick={retry}>
          {t('Retry')}
        </button>
      )}
    </Empty>
  </div>
)
