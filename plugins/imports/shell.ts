import { quote } from 'shlex'

interface Invocation {
  argv: string[]
  env?: Record<string, string>
}

/** PowerShell takes curly quotes for straight ones. */
const literal = (text: string) => `'${text.replace(/['‘-‛]/g, '$&$&')}'`

/** One line that runs a program in a folder: for a POSIX shell, or for PowerShell on Windows. */
export function commandLine(cwd: string, { argv, env = {} }: Invocation, platform = process.platform) {
  const variables = Object.entries(env)
  if (platform === 'win32') {
    const settings = variables.map(([name, value]) => `$env:${name} = ${literal(value)}`)
    const enter = `Set-Location -LiteralPath ${literal(cwd)} -ErrorAction Stop`
    return [enter, ...settings, `& ${argv.map(literal).join(' ')}`].join('; ')
  }
  const words = [...variables.map(([name, value]) => `${name}=${quote(value)}`), ...argv.map(quote)]
  return `cd ${quote(cwd.replace(/^-/, './-'))} && ${words.join(' ')}`
}
