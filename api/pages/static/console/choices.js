// What the controls offer for a file, and what they start at. A choice is { text, options }.

const SCORE_NAME = /score|risk|prob|confidence/i;
const PLAIN_SCORE_NAME = /^(score|risk|probability)$/i;
const BLANK_SCORE = 0.5; // Nothing says that an event without a score is harmless.

const spelling = (name) => name?.toLowerCase().replace(/[ _-]+/g, " ");
export const fieldOf = (file, name) => file.fields.find((field) => spelling(field.name) === spelling(name));
export const lacking = (file, model) =>
  (model.features ?? []).map(({ name }) => name).filter((name) => !fieldOf(file, name));
export const labelFields = (file) => file.fields.filter(({ labels }) => labels?.length);

const isFlag = ({ labels }) => labels?.every((label) => ["0", "1", "true", "false"].includes(label));

// A field of numbers can be a score on each scale that holds them, the tightest first.
function scales({ name, min, max, missing }) {
  if (min == null || min < 0) return [];
  const tops = max <= 1 ? [1] : [10, 100].filter((top) => max <= top);
  return tops.map((top) => ({
    text: top === 1 ? `Field ${name}` : `Field ${name}, from 0 to ${top}`,
    options: {
      scores: name,
      ...(top > 1 && { score_range: [0, top] }),
      ...(missing && { default_score: BLANK_SCORE }),
    },
  }));
}

export const sourceChoices = (file, models) => ({
  Models: models.map(({ ref }) => ({ text: `Model ${ref}`, options: { model: ref } })),
  Severities: file.preset ? [{ text: `Preset ${file.preset}`, options: { preset: file.preset } }] : [],
  "Fields of the file": file.fields.flatMap(scales),
});

export function guessSource(file, models) {
  const model = models.find((each) => each.features && !lacking(file, each).length);
  if (model) return { model: model.ref };
  const merit = (field) => (isFlag(field) ? 0 : 4) + 2 * PLAIN_SCORE_NAME.test(field.name) + (field.max <= 1);
  const named = file.fields.filter((field) => SCORE_NAME.test(field.name) && scales(field).length);
  const [best] = named.toSorted((a, b) => merit(b) - merit(a));
  // A tool's own fields, such as event.risk_score, are its preset's to read.
  if (file.preset && !PLAIN_SCORE_NAME.test(best?.name)) return { preset: file.preset };
  return best ? scales(best)[0].options : null;
}

export function meaningChoices(file, label) {
  const labels = fieldOf(file, label)?.labels ?? [];
  return [
    ...labels.map((value) => ({ text: value, options: { malicious: [value] } })),
    ...(labels.length > 2 ? labels : []).map((value) => ({
      text: `Anything but ${value}`,
      options: { benign: [value] },
    })),
  ];
}

// Only the model's own training says what a label means. A guess could invert the comparison.
function guessMeaning(field, model) {
  if (!field?.labels || spelling(model?.label) !== spelling(field.name)) return null;
  const [malicious, benign] = [model.malicious, model.benign].map((known) =>
    field.labels.filter((label) => known.includes(label)),
  );
  return malicious.length === 1 ? { malicious } : benign.length === 1 ? { benign } : null;
}

export const usableModels = (catalog) => catalog?.models.filter(({ damaged }) => !damaged) ?? [];

// The value of every control: the user's, or else the file's, or else a guess.
export function settingsOf({ file, chosen, catalog }) {
  const given = {
    budget: { budget_fraction: 0.15 },
    share: 0.5,
    stakes: null,
    evasion: null,
    ...file?.defaults,
    ...chosen,
  };
  if (!file) return given;
  const { source } = given;
  const model = usableModels(catalog).find(({ ref }) => ref === source?.model);
  const labels = labelFields(file);
  const likelyLabel =
    labels.find((field) => field === fieldOf(file, model?.label)) ??
    labels.find(({ name }) => /^(label|verdict|class)$/i.test(name));
  const likelyId = file.fields.find(({ name, distinct }) => distinct === file.events && /(^|[._ ])u?id$/i.test(name));
  const { label = likelyLabel?.name ?? null, id = source?.preset ? null : (likelyId?.name ?? null) } = given;
  const { meaning = guessMeaning(fieldOf(file, label), model) } = given;
  return { ...given, label, id, meaning };
}
