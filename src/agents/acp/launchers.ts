// Finds the known agent in a command that starts it through another program, such as `npx` or `env`.
import { parse } from 'node:path'
import { split } from 'shlex'
import { KNOWN, type Known } from './known.ts'

/** Programs that run another with the same environment, and their words for that. `docker` and `ssh` do not. */
const LAUNCHERS = new Set(
  'env npx npm pnpx pnpm yarn bunx bun node deno volta mise asdf fnm nice nohup time timeout caffeinate sh bash zsh dlx exec run x'.split(
    ' ',
  ),
)
const VARIABLE = /^(\w+)=(.*)$/s
const FLAG_WITHOUT_VALUE = /^(-y|-q|--|--yes|--no|--quiet|--silent|--bun|--no-install|--(prefer-)?offline|--.*=.*)$/
/** `env` would drop the variables that set the agent up. */
const CLEARS_ENVIRONMENT = /^(-i?|--ignore-environment)$/
/** Its value is a command line, as in `sh -c`, `zsh -ic` and `env -S`. */
const SCRIPT_FLAG = /^-([a-z]*c|S)$/
/** One command of a shell script: up to a `;`, `&`, `|` or line break that is not quoted. */
const SHELL_COMMAND = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[<>]&|[^;&|\n])+/gs

/** By its program, its package with any version, or a script inside that package. */
function named(word: string) {
  const path = word.replaceAll('\\', '/')
  const bare = path.replace(/^npm:/, '').replace(/(?<=[^/])@[^/]*$/, '')
  return KNOWN.find(
    ({ command, packages }) =>
      command[0] === parse(bare).name ||
      packages.some((name) => bare === name || path.includes(`/node_modules/${name}/`)),
  )
}

/** Earlier commands only prepare, as `cd` or `. nvm.sh` does. */
const lastCommandOf = (script: string) => split(script.trim().match(SHELL_COMMAND)?.at(-1) ?? '')

export function knownAgentIn(words: string[]): Known | undefined {
  for (const [at, word] of words.entries()) {
    const before = words[at - 1] ?? ''
    if (CLEARS_ENVIRONMENT.test(word)) return undefined
    if (SCRIPT_FLAG.test(before)) return knownAgentIn(lastCommandOf(word))
    if (VARIABLE.test(word) || word.startsWith('-')) continue
    const known = named(word)
    if (known) return known
    const isValue = /^\d|^node@/.test(word) || (before.startsWith('-') && !FLAG_WITHOUT_VALUE.test(before))
    // Any other word is the program, and what follows are its own arguments.
    if (!isValue && !LAUNCHERS.has(parse(word).name)) return undefined
  }
  return undefined
}

/** Takes `env NAME=value` off the front of a command, so that the agent's set-up can build on those values. */
export function splitVariables(words: string[]) {
  const program = words.findIndex((word, at) => at > 0 && !VARIABLE.test(word))
  if (parse(words[0] ?? '').name !== 'env' || program < 0 || words[program]!.startsWith('-')) return { words }
  const pairs = words.slice(1, program).map((word) => VARIABLE.exec(word)!.slice(1) as [string, string])
  return { words: words.slice(program), variables: Object.fromEntries(pairs) }
}
