-- A kernel's PTX beside its source, kept current as the user types.
local server = require('cuf.server')

local M = {}

local TYPING_PAUSE_MS = 150

local pane = require('cuf.pane').new('cuf://ptx', 'ptx')
local marks = vim.api.nvim_create_namespace('cuf.ptx')
local pause = assert(vim.uv.new_timer())

---@param command lsp.Command
---@param source integer
function M.show(command, source)
  local kernel = assert(command.arguments)[1] --[[@as { line: integer }]]
  local mark = vim.api.nvim_buf_set_extmark(source, marks, kernel.line, 0, { id = 1 })
  local group = vim.api.nvim_create_augroup('cuf.ptx', {})
  local last_good = ''

  local function compile()
    kernel.line = vim.api.nvim_buf_get_extmark_by_id(source, marks, mark, {})[1] or kernel.line
    server.execute(command, source, function(error, result)
      if not error then
        last_good = result.ptx
      end
      local notice = error and error.message:gsub('[^\n]+', '// %0') .. '\n\n' or ''
      if error and last_good ~= '' then
        notice = notice .. '// Below is the last version that compiled.\n'
      end
      if pane:is_open() then
        pane:show(notice .. last_good)
      end
    end)
  end

  local function refresh()
    if pane:is_open() and vim.api.nvim_buf_is_loaded(source) then
      compile()
    else
      vim.api.nvim_clear_autocmds({ group = group })
    end
  end

  -- An edit in any file can change a kernel, through the modules that it uses.
  vim.api.nvim_create_autocmd({ 'TextChanged', 'TextChangedI' }, {
    group = group,
    callback = function()
      pause:start(TYPING_PAUSE_MS, 0, vim.schedule_wrap(refresh))
    end,
  })
  pane:show('')
  compile()
end

return M
