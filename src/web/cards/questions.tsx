import { Pencil, X } from 'lucide-preact'
import { useState } from 'preact/hooks'
import { hintOf } from '../../../lib/display/requests.ts'
import { safeText } from '../../../lib/safe-text.ts'
import type { Question } from '../../../schemas/index.ts'
import { describeRules, fitsRules } from '../../../schemas/replies.ts'
import { Choices } from '../ui/choices.tsx'

interface Reply {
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
          <small>{[header, multiSelect && 'Choose any', hintOf(question)].filter(Boolean).join(' · ')}</small>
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
            aria-label={`Your own answer to: ${question.question}`}
            placeholder={options.length ? 'Something else' : 'Your answer'}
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
          Leave empty
        </button>
      )}
      {isWrong(question, valuesOf(reply)) && <p class="row wrong">This takes {describeRules(question)}.</p>}
    </Choices>
  )
}

/** The fields of a question card, and the `answers` that they make once every question that needs a reply has one. */
export function useQuestions(questions: Question[]) {
  const [replies, setReplies] = useState<Record<number, Reply>>({})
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
        onChange={(reply) => setReplies((all) => ({ ...all, [index]: reply }))}
      />
    )),
  }
}
