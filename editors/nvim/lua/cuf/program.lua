-- Runs a whole program in a terminal when the user asks. The server then shows its findings.
local server = require('cuf.server')

local M = {}

--- Has the server carry out a command, and shows its refusal.
---@param name string
---@param argument table
---@param source integer
---@param on_result fun(result: any)?
local function execute(name, argument, source, on_result)
  local command = { title = name, command = name, arguments = { argument } }
  server.execute(command, source, function(error, result)
    if error then
      vim.notify(error.message, vim.log.levels.ERROR)
    elseif on_result then
      on_result(result)
    end
  end)
end

---@param source integer the buffer of the main program
function M.start(source)
  local uri = vim.uri_from_bufnr(source)
  execute('cuf.runProgram', { uri = uri, terminal = true }, source, function(run)
    vim.cmd('botright new')
    vim.fn.jobstart(vim.list_extend({ run.program }, run.args), {
      cwd = run.folder,
      term = true,
      on_exit = function()
        execute('cuf.programEnded', { uri = uri }, source)
      end,
    })
    vim.cmd.startinsert()
  end)
end

return M
