-- Backline's MainStage device profile. It reports the selection and the patch list as MSP2 frames.
-- It must stay valid on Lua 5.1 and 5.2, and the host offers neither `io` nor `os`.

local INPUT_BUS = $input_bus
local OUTPUT_BUS = $output_bus
local MANUFACTURER = $manufacturer
local MODEL = $model
local EXPERIMENTAL_ACTIONS = $experimental_actions
local EXPERIMENTAL_PARAMETER = $experimental_parameter

local PREFIX = '\240\125MSP2\t'
local END = '\247'
local CHANNEL_16_CC = 0xBF
local PARAMETER_CC = 90
local MAX_FRAME_BYTES = 65536
local MAX_ROWS = 4096
-- 4 MiB, less room for the frames around the rows.
local MAX_BODY_BYTES = 4193280
local MAX_REQUESTS = 16
local MAX_ID_LENGTH = 64
local MAX_INDEX = 2147483647
local REPLY_DELAY_MS = 10

-- Controls

local controls = {}
local capabilities = 'selection,patch_list,raw_midi_cc,metronome_toggle'

local function offer(capability, cc, control)
  control.midi = { CHANNEL_16_CC, cc, MIDI_LSB }
  control.inport, control.outport = INPUT_BUS, OUTPUT_BUS
  table.insert(controls, control)
  capabilities = capabilities .. ',' .. capability
end

local function button(name, action)
  return { name = name, objectType = 'Button', midiType = 'Momentary', action_mainstage = action }
end

offer('action_metronome', 80, button('Metronome', 'Metronome'))
if EXPERIMENTAL_ACTIONS then
  offer('action_panic', 85, button('Panic', 'PanicFull'))
  offer('action_master_mute', 86, button('Master Mute', 'MasterMute'))
  offer('action_play_stop', 87, button('Play Stop', 'PlayStop'))
end
if EXPERIMENTAL_PARAMETER then
  offer('mapped_parameter_1', PARAMETER_CC, { name = 'MCP Parameter 1', objectType = 'VFader' })
end

function controller_info()
  return {
    manufacturer = MANUFACTURER,
    model = MODEL,
    version = 2.3,
    logicprox = false,
    items = controls,
  }
end

-- Frames

local ESCAPES = {}
for code = 0, 255 do
  if code < 32 or code > 126 or code == 37 then
    ESCAPES[string.char(code)] = string.format('%%%02X', code)
  end
end

local function frame(kind, ...)
  local parts = { kind, ... }
  for position = 2, #parts do
    local part = parts[position]
    parts[position] = type(part) == 'number' and string.format('%d', part)
      or string.gsub(part, '.', ESCAPES)
  end
  return PREFIX .. table.concat(parts, '\t') .. END
end

-- One table of bytes for each message is the form known to work over IAC.
local function bytes_of(text)
  local bytes = {}
  for position = 1, #text do
    bytes[position] = string.byte(text, position)
  end
  return bytes
end

local function send(messages)
  return { outport = OUTPUT_BUS, midi = messages }
end

local function is_whole(value, low, high)
  return type(value) == 'number' and value >= low and value <= high and value % 1 == 0
end

local function are_indices(set_index, patch_index)
  return is_whole(set_index, -1, MAX_INDEX) and is_whole(patch_index, -1, MAX_INDEX)
end

local function is_text(value)
  return type(value) == 'string'
end

-- The session: everything between controller_initialize and controller_finalize

local session = nil
local sessions_started = 0

local function add_snapshot(messages, request_id)
  local function add(...)
    table.insert(messages, bytes_of(frame(...)))
  end
  if session.refusal then
    add('error', request_id, session.refusal.code, session.refusal.message)
    return messages
  end
  add('snapshot_begin', session.name, session.revision, request_id)
  for _, message in ipairs(session.body) do
    table.insert(messages, message)
  end
  add('snapshot_end', session.name, session.revision, request_id, #session.body - 1)
  return messages
end

function controller_initialize(application)
  sessions_started = sessions_started + 1
  session = {
    revision = 0,
    sequence = 0,
    requests = {},
    refusal = { code = 'no_snapshot', message = 'No patch has been selected yet' },
  }
  -- With no clock, a new table's address is the nearest thing to a unique name.
  session.name = string.gsub(tostring(session), '%W', '') .. '_' .. sessions_started
  local host = is_text(application) and string.sub(application, 1, 256) or ''
  session.hello = bytes_of(frame('hello', host, 2, session.name, capabilities))
  return send({ session.hello })
end

function controller_finalize()
  local farewell = session and bytes_of(frame('goodbye', session.name))
  session = nil
  return send({ farewell })
end

-- Selections

local UNREADABLE = { code = 'invalid_snapshot', message = 'The host gave an unreadable selection' }
local TOO_LARGE = { code = 'snapshot_limit', message = 'The patch list is too large' }

-- The selection's frame and one for each row; or nil and the reason.
local function describe(program, patch, set, concert, rows, set_index, patch_index)
  if not (is_whole(program, -1, 127) and are_indices(set_index, patch_index)
      and is_text(patch) and is_text(set) and is_text(concert) and type(rows) == 'table') then
    return nil, UNREADABLE
  end
  if #rows > MAX_ROWS then
    return nil, TOO_LARGE
  end
  local frames = { frame('selection', program, set_index, patch_index, concert, set, patch) }
  for position = 1, #rows do
    local row = rows[position]
    if not (type(row) == 'table' and type(row.IsPatch) == 'boolean' and is_text(row.Label)
        and are_indices(row.SetIndex, row.PatchIndex)) then
      return nil, UNREADABLE
    end
    local is_patch = row.IsPatch and 1 or 0
    frames[position + 1] = frame('item', is_patch, row.SetIndex, row.PatchIndex, row.Label)
  end
  local size = 0
  for _, text in ipairs(frames) do
    size = size + #text
    if #text > MAX_FRAME_BYTES or size > MAX_BODY_BYTES then
      return nil, TOO_LARGE
    end
  end
  return frames
end

function controller_select_patch(...)
  if not session then
    return send({})
  end
  local frames, refusal = describe(...)
  local content = frames and table.concat(frames)
  if content and content == session.content then
    return send({})
  end
  session.content, session.refusal = content, refusal
  if frames then
    session.revision = session.revision + 1
    session.body = {}
    for position, text in ipairs(frames) do
      session.body[position] = bytes_of(text)
    end
  end
  return send(add_snapshot({}, ''))
end

-- Refresh requests

-- Events are indexed from 0.
local function text_of(event, longest)
  local characters = {}
  while #characters < longest and is_whole(event[#characters], 0, 255) do
    table.insert(characters, string.char(event[#characters]))
  end
  return table.concat(characters)
end

function controller_midi_in(event, port)
  -- One profile covers every bus of the IAC device, and the others are not ours.
  if (port ~= INPUT_BUS and port ~= OUTPUT_BUS) or text_of(event, #PREFIX) ~= PREFIX then
    return nil
  end
  -- On the output bus this is the echo of a frame of our own.
  if session and port == INPUT_BUS and #session.requests < MAX_REQUESTS then
    local text = text_of(event, #PREFIX + 2 * MAX_ID_LENGTH)
    local id, ending = string.match(text, '^refresh\t([A-Za-z0-9_-]+)(.*)', #PREFIX + 1)
    if ending == END and #id <= MAX_ID_LENGTH then
      table.insert(session.requests, id)
      -- A reply returned from here would replace the incoming message instead of being sent.
      settriggertimer(REPLY_DELAY_MS)
    end
  end
  return { midi = {} }
end

-- The timer cannot be armed from its own callback, so one tick answers every waiting request.
function controller_timer_trigger()
  local messages = {}
  if session then
    for _, id in ipairs(session.requests) do
      table.insert(messages, session.hello)
      if session.parameter then
        table.insert(messages, session.parameter)
      end
      add_snapshot(messages, id)
    end
    session.requests = {}
  end
  return send(messages)
end

-- Feedback from the mapped screen control

if EXPERIMENTAL_PARAMETER then
  local function shown(value)
    return (is_text(value) or type(value) == 'number') and tostring(value) or ''
  end

  function controller_midi_out(event, label, display)
    if not session or event[0] ~= CHANNEL_16_CC or event[1] ~= PARAMETER_CC
        or not is_whole(event[2], 0, 127) then
      return nil
    end
    local text = frame('parameter', session.name, session.revision, session.sequence + 1,
      'mapped_parameter_1', event[2], 0, 127, 'midi_7bit', shown(label), shown(display),
      'screen_control_feedback')
    if #text > MAX_FRAME_BYTES then
      return send({})
    end
    session.sequence, session.parameter = session.sequence + 1, bytes_of(text)
    return send({ session.parameter })
  end
end
