#!/usr/bin/env node
import { Command } from 'commander'
import { safeText } from '../../lib/safe-text.ts'
import { messageOf } from '../../lib/text.ts'
import { version } from '../version.ts'
import { addClientCommands } from './client-commands.ts'
import { addServerCommands } from './server-commands.ts'

const EXAMPLES = `
Examples:
  holdfast                               chat in this folder; Ctrl-D detaches
  holdfast attach                        pick a session, and carry on
  holdfast send 3f2a "Run the tests" -w  from a script: wait for the reply
  holdfast pair                          connect a browser or a phone

\`holdfast COMMAND --help\` has each command's options and examples.`

const program = new Command('holdfast')
  .description('tmux for coding-agent chats')
  .version(version)
  .addHelpText('after', EXAMPLES)
  .configureHelp({
    subcommandTerm: (command) => `${command.name()} ${command.usage()}`.replace(/ \[(options|command)]/g, ''),
  })
  .configureOutput({ outputError: (text, write) => write(safeText(text.replace(/^error:/, 'holdfast:'))) })
  .showHelpAfterError('Add --help to see how it is used.')
program.commandsGroup('Help:').helpCommand('help [COMMAND]', 'show how a command is used')
addClientCommands(program)
addServerCommands(program)

const args = process.argv.slice(2)
const isVerb = (word: string) =>
  program.commands.some((command) => [command.name(), ...command.aliases()].includes(word))
// Options with no verb are those of a chat. A mistyped verb is not taken for one.
const isChat = args.length === 0 || (/^-(?!(h|V|-help|-version)$)/.test(args[0]!) && !args.some(isVerb))

program.parseAsync(isChat ? ['chat', ...args] : args, { from: 'user' }).catch(async (error: unknown) => {
  process.exitCode = 1
  const { note } = await import('./output.ts')
  note(`holdfast: ${messageOf(error)}`)
})
