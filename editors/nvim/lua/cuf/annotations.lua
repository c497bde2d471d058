-- The values of a traced thread, after the lines that assigned them.
local M = {}

---@alias cuf.Annotation { uri: string, line: integer, text: string }

local NAMESPACE = vim.api.nvim_create_namespace('cuf.trace')

---@type cuf.Annotation[]
local shown = {}

---@param buffer integer
local function draw(buffer)
  vim.api.nvim_buf_clear_namespace(buffer, NAMESPACE, 0, -1)
  local name = vim.api.nvim_buf_get_name(buffer)
  for _, it in ipairs(shown) do
    if vim.uri_to_fname(it.uri) == name and it.line < vim.api.nvim_buf_line_count(buffer) then
      local options = { virt_text = { { it.text, 'LspInlayHint' } } }
      vim.api.nvim_buf_set_extmark(buffer, NAMESPACE, it.line, 0, options)
    end
  end
end

vim.api.nvim_create_autocmd('BufReadPost', {
  group = vim.api.nvim_create_augroup('cuf.annotations', {}),
  callback = function(event)
    draw(event.buf)
  end,
})

---@param annotations cuf.Annotation[]
function M.show(annotations)
  shown = annotations
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_is_loaded(buffer) then
      draw(buffer)
    end
  end
end

return M
