import type { FastifyInstance } from 'fastify'
import type { Device } from '../../schemas/access.ts'
import { Command } from '../../schemas/commands.ts'
import type { Ack } from '../../schemas/frames.ts'
import { commandParser } from '../sockets/index.ts'

declare module 'fastify' {
  interface FastifyInstance {
    /** In a fleet: passes a command on to its session's machine. It gives nothing for a session of this one. */
    relayCommand?: (session: string, command: Command, by: Device) => Promise<Ack> | undefined
  }
}

/** The one gate for commands, from the socket and from HTTP. */
export const parseCommand = commandParser(Command)

/** Runs a command here, or has the session's own machine run it. */
export const takeCommand = (app: FastifyInstance, session: string, command: Command, by: Device) =>
  app.relayCommand?.(session, command, by) ?? app.lifecycle.command(session, command, by.name)
