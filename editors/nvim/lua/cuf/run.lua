-- Runs a kernel when the user asks, and opens the report beside the source.
local server = require('cuf.server')

local M = {}

local pane = require('cuf.pane').new('cuf://run', 'text')

---@type fun()?
local cancel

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
  pane:show('Running; :CufStop stops it.')
  local this_run ---@type fun()?
  this_run = server.execute(command, source, function(error, report)
    if cancel == this_run then
      cancel = nil
      pane:show(error and error.message or report.text)
    end
  end)
  cancel = this_run
end

return M
