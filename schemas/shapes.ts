import { Type, type SchemaOptions, type TLiteral, type TProperties, type TUnion } from '@sinclair/typebox'

// A schema with a `title` is published under that name in openapi.yaml.

const pascalCase = (name: string) => name.replace(/(?:^|_)(.)/g, (_, letter: string) => letter.toUpperCase())

/** An object that has a name of its own in openapi.yaml. */
export const named = <Fields extends TProperties>(title: string, fields: Fields) => Type.Object(fields, { title })

/** One member of a union that is told apart by `type`. */
export const tagged = <const Tag extends string, Fields extends TProperties>(
  type: Tag,
  description: string,
  fields: Fields,
) => Type.Object({ type: Type.Literal(type), ...fields }, { title: pascalCase(type), description })

export const oneOf = <const Values extends string[]>(values: Values, options?: SchemaOptions) =>
  Type.Union(
    values.map((value) => Type.Literal(value)),
    options,
  ) as TUnion<{ [Index in keyof Values]: TLiteral<Values[Index]> }>

export const optionalText = (description: string) => Type.Optional(Type.String({ description }))
export const optionalFlag = (description: string) => Type.Optional(Type.Boolean({ description }))
export const optionalCount = (description: string, minimum = 0, maximum = Number.MAX_SAFE_INTEGER) =>
  Type.Optional(Type.Integer({ minimum, maximum, description }))

export const time = (what: string) => Type.Integer({ description: `${what}, in milliseconds since 1970` })

/** `Omit` for each member of a union. */
export type Without<Union, Key extends PropertyKey> = Union extends unknown ? Omit<Union, Key> : never
