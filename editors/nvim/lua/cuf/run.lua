-- Runs a kernel when the user asks, and opens the report beside the source.
local annotations = require('cuf.annotations')
local server = require('cuf.server')

local M = {}

local pane = require('cuf.pane').new('cuf://run', 'text')

---@type fun()?
local cancel

local GROUP = vim.api.nvim_create_augroup('cuf.run', {})
local OLD = 'This report is old. Run the kernel again to see what it does now.\n\n'

--- Each buffer's count of changes, by its file.
---@return table<string, integer>
local function ticks()
  local found = {}
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    found[vim.api.nvim_buf_get_name(buffer)] = vim.b[buffer].changedtick
  end
  return found
end

--- Shows a report, and marks it once a file that the run read has changed.
---@param report { text: string, sources: string[], annotations: cuf.Annotation[] }
---@param at_start table<string, integer>
local function show(report, at_start)
  local sources = vim.tbl_map(vim.uri_to_fname, report.sources)
  ---@param name string
  ---@return boolean
  local function is_read(name)
    return vim.list_contains(sources, name) or vim.fs.basename(name) == 'cuf.toml'
  end
  for name, tick in pairs(ticks()) do
    if is_read(name) and (at_start[name] or tick) ~= tick then
      pane:show(OLD .. report.text)
      return
    end
  end
  pane:show(report.text)
  annotations.show(report.annotations)
  vim.api.nvim_create_autocmd({ 'TextChanged', 'TextChangedI', 'FileChangedShellPost' }, {
    group = GROUP,
    callback = function(event)
      local is_edited = vim.bo[event.buf].modified or event.event == 'FileChangedShellPost'
      if not (is_edited and is_read(vim.api.nvim_buf_get_name(event.buf))) then
        return
      end
      annotations.show({})
      if pane:is_open() then
        vim.api.nvim_clear_autocmds({ group = GROUP })
        pane:show(OLD .. report.text)
      end
    end,
  })
end

function M.cancel()
  if cancel then
    cancel()
    cancel = nil
    pane:show('Stopped.')
  end
end

---@param command lsp.Command
---@param source integer
function M.start(command, source)
  M.cancel()
  vim.api.nvim_clear_autocmds({ group = GROUP })
  annotations.show({})
  local at_start = ticks()
  pane:show('Running; :CufStop stops it.')
  local this_run ---@type fun()?
  this_run = server.execute(command, source, function(error, report)
    if cancel == this_run then
      cancel = nil
      if error then
        pane:show(error.message)
      else
        show(report, at_start)
      end
    end
  end)
  cancel = this_run
end

return M
