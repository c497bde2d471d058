-- The GPU target of a buffer, and what went unchecked in it.
local server = require('cuf.server')

local M = {}

local TYPING_PAUSE_MS = 300

local pause = assert(vim.uv.new_timer())

---@class cuf.Status
---@field target string
---@field configuration string?
---@field configurations string[]
---@field unchecked { count: integer, message: string, help: string? }[]

---@param on_done fun(status: cuf.Status)?
local function update(on_done)
  local buffer = vim.api.nvim_get_current_buf()
  local client = server.client(buffer)
  if not client then
    return
  end
  server.ask(client, 'cuf/status', buffer, function(status)
    vim.b[buffer].cuf_status = status
    vim.cmd.redrawstatus({ bang = true })
    if on_done then
      on_done(status)
    end
  end)
end

local function update_soon()
  pause:start(TYPING_PAUSE_MS, 0, vim.schedule_wrap(update))
end

--- Keeps the current buffer's status current.
function M.watch()
  local events = { 'TextChanged', 'TextChangedI', 'DiagnosticChanged', 'FocusGained' }
  local group = vim.api.nvim_create_augroup('cuf.status', {})
  vim.api.nvim_create_autocmd(events, { group = group, callback = update_soon })
  update_soon()
end

--- For a status line: `sm_90` or `sm_90, 2 unchecked`; empty where the server is not attached.
---@return string
function M.text()
  local status = vim.b.cuf_status --[[@as cuf.Status?]]
  if not status then
    return ''
  end
  local count = 0
  for _, gap in ipairs(status.unchecked) do
    count = count + gap.count
  end
  local build = status.target
  if type(status.configuration) == 'string' then
    -- A status line would act on a `%` in the name.
    build = status.configuration:gsub('%%', '') .. ', ' .. build
  end
  return count == 0 and build or ('%s, %d unchecked'):format(build, count)
end

--- The configurations of the current buffer's project.
---@return string[]
function M.configurations()
  local status = vim.b.cuf_status --[[@as cuf.Status?]]
  return status and status.configurations or {}
end

---@param name string
function M.choose(name)
  local client = server.attached()
  if not client then
    return
  end
  if not vim.list_contains(M.configurations(), name) then
    return vim.notify('cuf.toml has no configuration named ' .. name, vim.log.levels.ERROR)
  end
  local chosen = { cuf = { configuration = name } }
  client.settings = vim.tbl_deep_extend('force', client.settings, chosen)
  client:notify('workspace/didChangeConfiguration', { settings = client.settings })
  update_soon()
end

function M.show()
  if not server.attached() then
    return
  end
  update(function(status)
    local lines = { 'cuf checks and compiles for ' .. status.target }
    for _, gap in ipairs(status.unchecked) do
      table.insert(lines, 'Unchecked: ' .. gap.message)
      if type(gap.help) == 'string' then
        table.insert(lines, '  ' .. gap.help)
      end
    end
    vim.notify(table.concat(lines, '\n'))
  end)
end

return M
