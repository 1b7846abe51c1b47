import type { ComponentChildren } from 'preact'
import { messageParts } from '../../../lib/i18n/index.ts'

type Tag = (children: ComponentChildren) => ComponentChildren

const TAGS: Record<string, Tag> = {
  b: (children) => <strong>{children}</strong>,
  code: (children) => <code>{children}</code>,
}

/** As `t`, for a sentence with elements in it. A value can be an element, or a function that makes one of a tag. */
export const rich = (
  message: string,
  values?: Record<string, Tag | string | number | boolean | object | undefined>,
) => <>{messageParts<ComponentChildren>(message, { ...TAGS, ...values })}</>
