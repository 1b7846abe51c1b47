import { createInterface } from 'node:readline'
import { safeText } from '../../lib/safe-text.ts'

export const interactive = () => process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== 'dumb'

/** One line from standard input. It is empty if the input ends first. */
export async function ask(question: string): Promise<string> {
  const lines = createInterface({ input: process.stdin, output: process.stderr, prompt: `${safeText(question)} ` })
  lines.prompt()
  const reply = await new Promise<string | undefined>((resolve) => lines.on('line', resolve).on('close', resolve))
  lines.close()
  if (reply === undefined || !process.stdin.isTTY) process.stderr.write('\n')
  return reply?.trim() ?? ''
}

export const confirm = async (question: string) => /^y(es)?$/i.test(await ask(`${question} [y/N]`))
