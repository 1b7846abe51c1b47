import { Terminal } from 'lucide-preact'
import { Code } from '../text/code.tsx'
import { Empty } from '../ui/states.tsx'
import type { ShellProblem } from './shell-link.ts'

const TITLES: Record<string, string> = {
  terminal_off: 'Terminal mode is off',
  tmux_missing: 'The terminal needs tmux',
  folder_not_found: 'There is no folder for a shell',
  session_not_found: 'This session is gone',
}

/** Whether the problem stays however often the socket reconnects. */
export const isLasting = ({ code }: ShellProblem) => Object.hasOwn(TITLES, code)

function Advice({ code, message }: ShellProblem) {
  if (code === 'terminal_off') {
    return (
      <>
        <p>It gives every paired device a shell in the session’s folder. What is typed there is in no transcript.</p>
        <Code title="To turn it on, restart the server with" code="holdfast serve --terminal" wrap />
        <p>
          To keep it on, put <code>"terminal": true</code> in settings.json, in the server’s data folder.
        </p>
      </>
    )
  }
  return (
    <>
      <p>{message}</p>
      {code === 'tmux_missing' && (
        <>
          <Code title="macOS" code="brew install tmux" wrap />
          <Code title="Debian or Ubuntu" code="sudo apt install tmux" wrap />
          <p>On Windows, run Holdfast in WSL.</p>
        </>
      )}
    </>
  )
}

export const Unavailable = ({ shellProblem, retry }: { shellProblem: ShellProblem; retry: () => void }) => (
  <div class="terminal-advice scroll">
    <Empty icon={Terminal} title={isLasting(shellProblem) ? TITLES[shellProblem.code]! : 'The terminal did not open'}>
      <Advice code={shellProblem.code} message={shellProblem.message} />
      {shellProblem.code !== 'session_not_found' && (
        <button class="button" onClick={retry}>
          Retry
        </button>
      )}
    </Empty>
  </div>
)
