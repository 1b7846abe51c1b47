import { Pencil, X } from 'lucide-preact'
import { hintOf } from '../../../lib/display/requests.ts'
import { t } from '../../../lib/i18n/index.ts'
import { safeText } from '../../../lib/safe-text.ts'
import type { Question } from '../../../schemas/index.ts'
import { describeRules, fitsRules } from '../../../schemas/replies.ts'
import { Choices } from '../ui/choices.tsx'

export interface Reply {
  picked: string[]
  typed: string
}

const NO_REPLY: Reply = { picked: [], typed: '' }

const valuesOf = ({ picked, typed }: Reply) => [...picked, typed.trim()].filter(Boolean)

const isWrong = (question: Question, values: string[]) => values.length > 0 && !fitsRules(question, values)

function QuestionField({
  question,
  reply,
  onChange,
}: {
  question: Question
  reply: Reply
  onChange: (reply: Reply) => void
}) {
  const { multiSelect, options, header, optional, accepts } = question
  function pick(label: string) {
    if (!multiSelect) return onChange({ picked: [label], typed: '' })
    const others = reply.picked.filter((each) => each !== label)
    onChange({ ...reply, picked: others.length < reply.picked.length ? others : [...others, label] })
  }
  const isFreeText = accepts?.type !== 'option'
  return (
    <Choices
      legend={
        <>
          <small>{[header, multiSelect && t('Choose any'), hintOf(question)].filter(Boolean).join(' · ')}</small>
          {safeText(question.question)}
        </>
      }
      choices={options.map((option) => ({
        ...option,
        id: option.label,
        preview: option.preview && safeText(option.preview),
      }))}
      chosen={reply.picked}
      multiple={multiSelect}
      onPick={pick}
    >
      {isFreeText && (
        <label class="row">
          <Pencil />
          <input
            class="other"
            aria-label={t('Your own answer to: {question}', { question: question.question })}
            placeholder={options.length ? t('Something else') : t('Your answer')}
            autoCapitalize={accepts && 'none'}
            value={reply.typed}
            onInput={({ currentTarget }) =>
              onChange({ picked: multiSelect ? reply.picked : [], typed: currentTarget.value })
            }
          />
        </label>
      )}
      {optional && !isFreeText && !multiSelect && reply.picked.length > 0 && (
        <button class="row" onClick={() => onChange(NO_REPLY)}>
          <X />
          {t('Leave empty')}
        </button>
      )}
      {isWrong(question, valuesOf(reply)) && (
        <p class="row wrong">{t('This takes {rules}.', { rules: describeRules(question) })}</p>
      )}
    </Choices>
  )
}

/** The fields of a question card, and the `answers` that they make once every question that needs a reply has one. */
export function questionForm(
  questions: Question[],
  replies: Record<number, Reply>,
  onChange: (replies: Record<number, Reply>) => void,
) {
  const given = questions.map((question, index) => ({ question, values: valuesOf(replies[index] ?? NO_REPLY) }))
  return {
    answers: given.every(({ question, values }) => (values.length || question.optional) && !isWrong(question, values))
      ? Object.fromEntries(
          given
            .filter(({ values }) => values.length)
            .map(({ question, values }) => [question.question, question.multiSelect ? values : values[0]!]),
        )
      : undefined,
    fields: questions.map((question, index) => (
      <QuestionField
        question={question}
        reply={replies[index] ?? NO_REPLY}
        onChange={(reply) => onChange({ ...replies, [index]: reply })}
      />
    )),
  }
}
