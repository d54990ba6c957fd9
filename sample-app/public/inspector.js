import { createCodec, LAYOUT_NAMES } from 'nestjs-snowflake-id/browser';
import { describeLayout, drawFields, summaryOf } from './fields.js';
import { cleanPaste, faultOf, warningOf } from './paste.js';

const [input, picker, fault, bitRow, values, about] = [
  'id',
  'layout',
  'fault',
  'bits',
  'values',
  'about',
].map((id) => document.getElementById(id));

const appOption = new Option('This app', 'app');
/** The app's own layout and epoch, once it has answered. */
let appLayout;
/** Counts the user's changes, so that a late reply does not overwrite one. */
let edits = 0;

function draw() {
  bitRow.replaceChildren();
  values.replaceChildren();
  const options = picker.value === 'app' ? appLayout : { layout: picker.value };
  if (!options) return;
  const codec = createCodec(options);
  const layout = { name: options.layout, ...describeLayout(codec) };
  about.textContent = summaryOf(layout);

  const id = cleanPaste(input.value);
  const isValid = codec.isValid(id);
  input.ariaInvalid = Boolean(id) && !isValid;
  fault.textContent = id && (isValid ? warningOf(id) : faultOf(id, codec));
  if (!isValid) return;
  const { bits, cards } = drawFields(layout, id, codec.parse(id));
  bitRow.append(...bits);
  values.append(...cards);
}

/** The address keeps what is shown, for a reload or a link. */
function saveInAddress() {
  const query = new URLSearchParams({ id: cleanPaste(input.value), layout: picker.value });
  history.replaceState(null, '', `?${query}`);
}

/** Asked again for each ID, because the app may have restarted with another layout. */
async function readAppLayout() {
  // The status is there with a 503 too.
  const { layout, epoch } = await (await fetch('health')).json();
  appLayout = { layout, epoch };
  appOption.text = `This app (${layout})`;
}

async function showInput() {
  const edit = ++edits;
  saveInAddress();
  draw();
  if (picker.value !== 'app') return;
  try {
    await readAppLayout();
    if (edit === edits) draw();
  } catch (error) {
    if (!appLayout) fault.textContent = `The app gave no layout, so choose one. ${error.message}`;
  }
}

async function showNewId() {
  const edit = ++edits;
  try {
    const response = await fetch('ids', { method: 'POST' });
    const { ids, message } = await response.json();
    if (!response.ok) throw new Error(message);
    await readAppLayout();
    if (edit !== edits) return;
    input.value = ids[0];
    picker.value = 'app';
    saveInAddress();
    draw();
  } catch (error) {
    if (edit === edits) fault.textContent = `The app gave no ID. ${error.message}`;
  }
}

picker.append(appOption, ...LAYOUT_NAMES.map((name) => new Option(name)));
// A pasted or newly typed ID replaces the one that is there.
input.addEventListener('paste', () => input.select());
input.addEventListener('focus', () => input.select());
input.addEventListener('input', showInput);
picker.addEventListener('change', showInput);
document.getElementById('new').addEventListener('click', showNewId);

const address = new URLSearchParams(location.search);
if (LAYOUT_NAMES.includes(address.get('layout'))) picker.value = address.get('layout');
// The user may have pasted while this script was loading.
input.value ||= address.get('id') ?? '';
if (input.value) showInput();
else showNewId();
