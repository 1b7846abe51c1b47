import type { TypeBoxTypeProvider } from '@fastify/type-provider-typebox'
import { Type } from '@sinclair/typebox'
import type { FastifyInstance } from 'fastify'
import { HttpError } from '../../schemas/http.ts'

declare module 'fastify' {
  /** For openapi.yaml. */
  interface FastifySchema {
    tags?: readonly string[]
    operationId?: string
    summary?: string
    description?: string
    /** The media types of a body that is not JSON. */
    consumes?: readonly string[]
    produces?: readonly string[]
    /** The body may be left out. The route supplies an empty one in `preValidation`. */
    optionalBody?: boolean
    /** It is no part of the protocol. */
    hide?: boolean
  }
}

/** The app, with each route's types taken from its schemas. */
export const typed = (app: FastifyInstance) => app.withTypeProvider<TypeBoxTypeProvider>()

/** A route's responses, with the shape that all errors have. */
export const responses = <Responses extends object>(responses: Responses) => ({
  ...responses,
  '4xx': HttpError,
  '5xx': HttpError,
})

export const NoContent = Type.Null({ description: 'Done' })
/** A body that is not JSON. */
export const Bytes = Type.Unsafe<unknown>({ type: 'string', format: 'binary' })
