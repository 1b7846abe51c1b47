#!/usr/bin/env node
import { Command } from 'commander'
import { version } from '../version.ts'
import { addServerCommands } from './server-commands.ts'

const program = new Command('holdfast').description('tmux for coding-agent chats').version(version)
addServerCommands(program)

try {
  await program.parseAsync()
} catch (error) {
  console.error(`holdfast: ${error instanceof Error ? error.message : String(error)}`)
  process.exitCode = 1
}
